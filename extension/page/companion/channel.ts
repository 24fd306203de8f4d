// The two worlds of a page talk through DOM events, which arrive at once and carry only text.
// The page can read and forge them, so a report may add caution and never grants anything.
import type { Dialog, Traffic } from "../../shared/protocol";

export interface WatchState {
  /** The tab is in the group. */
  member: boolean;
  /** An action or a load is being followed. */
  on: boolean;
  loading: boolean;
  confirm: boolean;
}

export type Order =
  { type: "watch"; watch: WatchState } | { type: "stir" | "tick" | "listeners" | "let go" };

/** The event by which the companion points out an element that listens for clicks. */
export const LISTENS = "tabwitness-listens";

export type Report =
  | { type: "load"; busy: boolean; later: boolean }
  | { type: "request"; id: number; url: string; traffic: Traffic | null }
  | { type: "log"; level: string; text: string }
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
