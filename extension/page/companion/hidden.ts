// What else a hidden tab stops doing, and a synthetic pointer cannot do. It is made up for only
// while the worker ticks, which is only while the agent waits for this page.
import { ticking } from "./clock";

type Measure<O> = (target: Element, observer: O) => [key: unknown, entry: object];

const polls = new Set<() => void>();
const scrolled = new Set<EventTarget>();

const measureSize: Measure<ResizeObserver> = (target) => {
  const style = getComputedStyle(target);
  const [left = 0, top = 0, right = 0, bottom = 0] = [
    style.paddingLeft,
    style.paddingTop,
    style.paddingRight,
    style.paddingBottom,
  ].map((length) => Number.parseFloat(length) || 0);
  const width = Math.max(0, target.clientWidth - left - right);
  const height = Math.max(0, target.clientHeight - top - bottom);
  const outer =
    target instanceof HTMLElement ? [target.offsetWidth, target.offsetHeight] : [width, height];
  const content = [{ inlineSize: width, blockSize: height }];
  const entry = {
    target,
    contentRect: new DOMRect(left, top, width, height),
    contentBoxSize: content,
    devicePixelContentBoxSize: content,
    borderBoxSize: [{ inlineSize: outer[0], blockSize: outer[1] }],
  };
  return [`${width} ${height}`, entry];
};

/** https://w3c.github.io/IntersectionObserver/#calculate-intersection-rect-algo */
const measureOverlap: Measure<IntersectionObserver> = (
  target,
  { root, rootMargin, thresholds },
) => {
  const frame =
    root instanceof Element
      ? root.getBoundingClientRect()
      : new DOMRect(0, 0, innerWidth, innerHeight);
  const [up = 0, right = 0, down = 0, left = 0] = rootMargin.split(" ").map((margin, side) => {
    const percent = (side % 2 ? frame.width : frame.height) / 100;
    return Number.parseFloat(margin) * (margin.endsWith("%") ? percent : 1);
  });
  const rootBounds = new DOMRect(
    frame.x - left,
    frame.y - up,
    frame.width + left + right,
    frame.height + up + down,
  );
  const box = target.getBoundingClientRect();
  const limits = [box, rootBounds];
  for (
    let up = target.parentElement;
    up && up !== root && up !== document.body;
    up = up.parentElement
  ) {
    if (getComputedStyle(up).overflow !== "visible") limits.push(up.getBoundingClientRect());
  }
  const [x, y] = [Math.max(...limits.map((r) => r.left)), Math.max(...limits.map((r) => r.top))];
  const width = Math.min(...limits.map((r) => r.right)) - x;
  const height = Math.min(...limits.map((r) => r.bottom)) - y;
  const touches = width >= 0 && height >= 0 && target.checkVisibility();
  const intersectionRatio = touches
    ? (width * height) / (box.width * box.height) || Number(!box.width || !box.height)
    : 0;
  const crossed = touches
    ? thresholds.filter((threshold) => intersectionRatio >= threshold).length
    : 0;
  const intersectionRect = touches ? new DOMRect(x, y, width, height) : new DOMRect();
  const geometry = { boundingClientRect: box, rootBounds, intersectionRect, intersectionRatio };
  return [crossed, { target, time: performance.now(), isIntersecting: crossed > 0, ...geometry }];
};

type Callback = (entries: object[], observer: unknown) => void;

function polled<O extends ResizeObserver | IntersectionObserver>(
  Native: new (...values: never[]) => O,
  measure: Measure<O>,
) {
  const Base = Native as unknown as new (callback: Callback, options?: object) => ResizeObserver;
  return class extends Base {
    readonly #last = new Map<Element, unknown>();
    readonly #poll: () => void;

    constructor(callback: Callback, options?: object) {
      super(callback, options);
      this.#poll = () => {
        const entries = [...this.#last].flatMap(([target, last]) => {
          const [key, entry] = measure(target, this as unknown as O);
          this.#last.set(target, key);
          return key === last ? [] : entry;
        });
        if (entries.length) callback.call(this, entries, this);
      };
    }

    override observe(target: Element, options?: ResizeObserverOptions): void {
      super.observe(target, options);
      this.#last.set(target, null);
      polls.add(this.#poll);
    }

    override unobserve(target: Element): void {
      super.unobserve(target);
      this.#last.delete(target);
      if (!this.#last.size) polls.delete(this.#poll);
    }

    override disconnect(): void {
      super.disconnect();
      this.#last.clear();
      polls.delete(this.#poll);
    }
  };
}

/** The page's own scrolling fires no event either, and smooth scrolling never moves. */
function followScrolling(): void {
  const position = (target: EventTarget) =>
    target instanceof Element
      ? `${target.scrollLeft} ${target.scrollTop}`
      : `${scrollX} ${scrollY}`;
  for (const owner of [window, Element.prototype] as unknown as Record<
    string,
    (...values: unknown[]) => unknown
  >[]) {
    for (const name of ["scroll", "scrollTo", "scrollBy", "scrollIntoView"]) {
      const native = owner[name];
      if (!native) continue;
      owner[name] = function (this: unknown, ...values: unknown[]) {
        if (!ticking()) return native.apply(this, values);
        const before = new Map<EventTarget, string>([[document, position(document)]]);
        for (let at = this; at instanceof Element; at = at.parentElement)
          before.set(at, position(at));
        const [options] = values;
        const result = native.apply(
          this,
          typeof options === "object" ? [{ ...options, behavior: "instant" }] : values,
        );
        for (const [target, was] of before) if (position(target) !== was) scrolled.add(target);
        return result;
      };
    }
  }
}

/** Capturing a pointer that is not really down throws, which breaks a slider's own handler. */
function allowPointerCapture(synthetic: () => boolean): void {
  const { setPointerCapture, hasPointerCapture, releasePointerCapture } = Element.prototype;
  let captor: WeakRef<Element> | null = null;
  Element.prototype.setPointerCapture = function (pointerId) {
    if (!synthetic()) return setPointerCapture.call(this, pointerId);
    captor = new WeakRef(this);
    this.dispatchEvent(
      new PointerEvent("gotpointercapture", { bubbles: true, composed: true, pointerId }),
    );
  };
  Element.prototype.hasPointerCapture = function (pointerId) {
    return synthetic() ? captor?.deref() === this : hasPointerCapture.call(this, pointerId);
  };
  Element.prototype.releasePointerCapture = function (pointerId) {
    if (synthetic()) captor = null;
    else releasePointerCapture.call(this, pointerId);
  };
}

export function installHiddenTabSupport(acting: () => boolean): void {
  Object.assign(window, {
    ResizeObserver: polled(ResizeObserver, measureSize),
    IntersectionObserver: polled(IntersectionObserver, measureOverlap),
  });
  followScrolling();
  allowPointerCapture(acting);
}

export async function tickObservers(): Promise<void> {
  for (const target of [...scrolled]) {
    scrolled.delete(target);
    target.dispatchEvent(new Event("scroll", { bubbles: target === document }));
  }
  for (const poll of [...polls]) {
    try {
      poll();
    } catch (error) {
      reportError(error);
    }
    await undefined;
  }
}
