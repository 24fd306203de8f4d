// Gives each frame element a slot, and passes it to the script inside. See worker/queries.ts.
import { randomId } from "./generation";

const slots = new Map<HTMLIFrameElement, string>();

export function slotOf(frame: HTMLIFrameElement): string {
  const slot = slots.get(frame) ?? randomId();
  slots.set(frame, slot);
  return slot;
}

export function announceFrames(): void {
  for (const [frame, slot] of slots) {
    if (frame.isConnected) frame.contentWindow?.postMessage({ tabwitnessSlot: slot }, "*");
    else slots.delete(frame);
  }
}

export function onOwnSlot(listener: (slot: string) => void): void {
  addEventListener("message", ({ source, data }) => {
    if (source === parent && typeof data?.tabwitnessSlot === "string")
      listener(data.tabwitnessSlot);
  });
}
