// Notes the elements that listen for clicks, since nothing in the DOM shows it.
import { LISTENS } from "./channel";

const MOST_WAITING = 20_000;
let unannounced: WeakRef<Element>[] = [];

export function installListeners(): void {
  const { addEventListener } = EventTarget.prototype;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    const clicks =
      type === "click" || type === "dblclick" || type === "mousedown" || type === "pointerdown";
    if (clicks && this instanceof Element && unannounced.length < MOST_WAITING)
      unannounced.push(new WeakRef(this));
    addEventListener.call(this, type, ...rest);
  };
}

/** An element cannot cross between worlds, but an event on it can. */
export function announceListeners(): void {
  unannounced = unannounced.filter((held) => {
    const element = held.deref();
    if (!element?.isConnected) return element !== undefined;
    element.dispatchEvent(new Event(LISTENS, { composed: true }));
    return false;
  });
}
