// A native dialog would hang every message to the tab, and a window that a synthetic click opens
// is blocked. While an action is watched, both are reported instead. Otherwise they are the page's.
import type { Dialog } from "../../shared/protocol";
import { watch } from "./causes";
import { reports } from "./channel";

function answer(kind: Dialog["kind"], message: unknown): boolean {
  const accepted = kind === "alert" || watch.confirm;
  reports.send({ type: "dialog", dialog: { kind, text: String(message ?? ""), accepted } });
  return accepted;
}

export function installDialogs(): void {
  const { alert, confirm, prompt, open } = window;
  window.alert = (message) => void (watch.on ? answer("alert", message) : alert(message));
  window.confirm = (message) => (watch.on ? answer("confirm", message) : confirm(message));
  window.prompt = (message, preset) => {
    if (!watch.on) return prompt(message, preset);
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
