// The two worlds of a page talk through DOM events, which arrive at once and carry only text.
// The page can read and forge them, so a report may add caution and never grants anything.
import type { Dialog, Traffic } from "../../shared/protocol";

export type Order =
  | { type: "watch"; loading: boolean; confirm: boolean }
  | { type: "stir" }
  | { type: "tick" }
  | { type: "rest" };

export type Report =
  | { type: "load"; busy: boolean; later: boolean }
  | { type: "request"; id: number; url: string; traffic: Traffic | null }
  | { type: "dialog"; dialog: Dialog }
  | { type: "open"; url: string };

function channel<Message>(name: string) {
  const { stringify, parse } = JSON;
  return {
    send(message: Message): void {
      window.dispatchEvent(new CustomEvent(name, { detail: stringify(message) }));
    },
    listen(listener: (message: Message) => void): void {
      window.addEventListener(name, (event) => listener(parse((event as CustomEvent).detail)));
    },
  };
}

export const orders = channel<Order>("tabwitness-order");
export const reports = channel<Report>("tabwitness-report");
