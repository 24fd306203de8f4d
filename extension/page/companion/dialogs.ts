// A native dialog would hang every message to the tab, and a window that a synthetic click opens
// is blocked. Both are reported instead, until the tab leaves the group.
import type { Dialog } from "../../shared/protocol";
import { watch } from "./causes";
import { reports } from "./channel";

/** Between actions, a page that the user has handled keeps its dialogs. */
const diverts = (): boolean =>
  watch.on || (watch.member && !navigator.userActivation.hasBeenActive);

function answer(kind: Dialog["kind"], message: unknown): boolean {
  const accepted = kind === "alert" || watch.confirm;
  reports.send({ type: "dialog", dialog: { kind, text: String(message ?? ""), accepted } });
  return accepted;
}

/** Long enough for the navigation that was confirmed to begin. */
const LET_GO_MS = 3000;

/** Takes away each way in which the page could raise "Leave site?". Its listeners still run. */
export function letGo(): void {
  const handler = window.onbeforeunload;
  const signal = AbortSignal.timeout(LET_GO_MS);
  window.onbeforeunload = null;
  BeforeUnloadEvent.prototype.preventDefault = () => {};
  addEventListener("beforeunload", (event) => Object.assign(event, { returnValue: "" }), {
    signal,
  });
  signal.onabort = () => {
    window.onbeforeunload ??= handler;
    Reflect.deleteProperty(BeforeUnloadEvent.prototype, "preventDefault");
  };
}

export function installDialogs(): void {
  const { alert, confirm, prompt, open } = window;
  window.alert = (message) => void (diverts() ? answer("alert", message) : alert(message));
  window.confirm = (message) => (diverts() ? answer("confirm", message) : confirm(message));
  window.prompt = (message, preset) => {
    if (!diverts()) return prompt(message, preset);
    return answer("prompt", message) ? (preset ?? "") : null;
  };
  window.open = (url, target, features) => {
    const sameTab = /^_(self|top|parent)$/.test(target ?? "");
    // After a real click the browser allows the window, and it keeps its link to the opener.
    if (!watch.on || watch.loading || sameTab || !url || navigator.userActivation.isActive) {
      return open(url, target, features);
    }
    reports.send({ type: "open", url: new URL(url, document.baseURI).href });
    return null;
  };
}
