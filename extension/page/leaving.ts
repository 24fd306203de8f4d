// The ways out of a page: navigations, new tabs, downloads and "Leave site?".

import { noteDialog, noteDownload, noteLeaving, noteNewTab, watchedAction } from "./acting/settle";
import { hasUnsentInput, typedInto } from "./acting/typing";
import { orders } from "./companion/channel";
import { is } from "./dom";

const QUESTION = "Leave site? Changes you made may not be saved.";

/**
 * Chrome's own prompt would hang the tab, and without a real click Chrome drops edits unasked. So
 * the page's handlers get a rehearsal, whenever there may be something to lose.
 */
export function objectsToLeaving(confirm: boolean): boolean {
  if (confirm) orders.send({ type: "let go" });
  if (confirm || !(navigator.userActivation.hasBeenActive || hasUnsentInput())) return false;
  const rehearsal = document.createEvent("BeforeUnloadEvent");
  rehearsal.initEvent("beforeunload", false, true);
  return !dispatchEvent(rehearsal) || Boolean(rehearsal.returnValue);
}

/** Chrome would put the new tab in front of the user, so the host opens it instead. */
function divertNewTab(event: MouseEvent): void {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (event.isTrusted || event.defaultPrevented || !link || link.hasAttribute("download")) return;
  const target = link.target || document.querySelector("base")?.target;
  if (target === "_blank" && /^https?:/.test(link.href) && noteNewTab(link.href))
    event.preventDefault();
}

export function followExits(onLeaving: () => void): void {
  const leaving = () => {
    noteLeaving();
    onLeaving();
  };
  navigation.addEventListener("navigate", (event) => {
    if (event.downloadRequest !== null) {
      noteDownload(
        event.downloadRequest ||
          (URL.parse(event.destination.url)?.pathname.split("/").at(-1) ?? ""),
      );
    } else if (!event.destination.sameDocument) {
      const action = watchedAction();
      if (action && event.cancelable && objectsToLeaving(action.confirm)) {
        event.preventDefault();
        noteDialog({ kind: "leave", text: QUESTION, accepted: false });
      }
      // The page's own listeners, which may cancel it, run before this does.
      queueMicrotask(() => event.defaultPrevented || leaving());
    }
  });
  addEventListener("click", divertNewTab);
  addEventListener(
    "input",
    ({ target, isTrusted }) => isTrusted && typedInto.add(target as Element),
    true,
  );
  addEventListener("submit", () => typedInto.clear(), true);
  addEventListener("submit", ({ defaultPrevented, target }) => {
    // The navigation itself begins a task later.
    if (!defaultPrevented && !is(target as Element, "[method=dialog i],[target]")) leaving();
  });
}
