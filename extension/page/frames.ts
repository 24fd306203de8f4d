// Gives each frame element a slot, and passes it to the script inside. See worker/queries.ts.
import { Failure } from "../shared/failure";
import { randomId } from "./generation";

const slots = new Map<HTMLIFrameElement, string>();

export function slotOf(frame: HTMLIFrameElement): string {
  const slot = slots.get(frame) ?? randomId();
  slots.set(frame, slot);
  return slot;
}

export function frameIn(slot: string): HTMLIFrameElement {
  const frame = [...slots].find(([, its]) => its === slot)?.[0];
  if (!frame) throw new Failure("stale_ref", "Its frame has gone. Take a new snapshot.");
  return frame;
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
