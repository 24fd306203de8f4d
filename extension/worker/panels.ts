// Open panels. The worker only carries their messages.
import type { FromPanel, LinkState, ToPanel } from "../shared/ports";

const panels = new Map<number, chrome.runtime.Port>();
let lastPanel = 0;

export const panelCount = (): number => panels.size;

/** Chrome sets a sender's origin, so no page script can pose as a panel. */
export function isPanel({ sender }: chrome.runtime.Port): boolean {
  return (
    sender?.origin === location.origin && URL.parse(sender.url ?? "")?.pathname === "/panel.html"
  );
}

export function addPanel(
  port: chrome.runtime.Port,
  relay: (panel: number, message: FromPanel | null) => void,
): number {
  const id = ++lastPanel;
  panels.set(id, port);
  port.onMessage.addListener((message: FromPanel) => relay(id, message));
  port.onDisconnect.addListener(() => {
    panels.delete(id);
    relay(id, null);
  });
  return id;
}

export function tellPanel(id: number, message: ToPanel | LinkState): void {
  panels.get(id)?.postMessage(message);
}

export function tellPanels(message: LinkState): void {
  for (const id of panels.keys()) tellPanel(id, message);
}
