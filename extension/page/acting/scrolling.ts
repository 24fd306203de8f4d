import { elementAt, lineage } from "../dom";
import { scrolls } from "../seeing/walk";
import { stir } from "./settle";

/** Leaves a little of the last screen in sight. */
const PAGE = 0.9;

function scrollerFor(element: Element): Element {
  const root = document.scrollingElement ?? document.documentElement;
  const inner = (from: Element | null) => lineage(from).find((node) => scrolls(node));
  const own = inner(element);
  if (own) return own;
  // An application often fills the window and scrolls a pane instead.
  if (root.scrollHeight > innerHeight + 4) return root;
  return inner(elementAt(innerWidth / 2, innerHeight / 2)) ?? root;
}

export function moveScroller(scroller: Element, top: number): void {
  const isRoot = scroller === document.scrollingElement;
  scroller.scrollTo({ top, behavior: "instant" });
  // The real event waits for a frame, which a hidden tab never draws.
  (isRoot ? document : scroller).dispatchEvent(new Event("scroll", { bubbles: isRoot }));
}

/** With no direction, brings the element on to the screen. */
export function scroll(element: Element, direction: string): void {
  const scroller = scrollerFor(element);
  if (!direction) element.scrollIntoView({ block: "start", behavior: "instant" });
  const { scrollTop, scrollHeight } = scroller;
  const page = Math.min(innerHeight, scroller.clientHeight) * PAGE;
  const top = { up: scrollTop - page, down: scrollTop + page, top: 0, end: scrollHeight }[
    direction
  ];
  stir();
  moveScroller(scroller, top ?? scrollTop);
}
