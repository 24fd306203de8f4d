// Ways in which something is in the page and yet cannot be seen.
import { elementAt, is, lineage, within } from "../dom";

type Rgba = [number, number, number, number];

export const CLEAR = "rgba(0, 0, 0, 0)";
const parsed = new Map<string, Rgba | null>();

/** Null for colour spaces other than sRGB, which are then taken to be visible. */
function rgba(color: string): Rgba | null {
  let known = parsed.get(color);
  if (known === undefined) {
    const [r = 0, g = 0, b = 0, a = 1] = color.match(/[\d.]+/g)?.map(Number) ?? [];
    known = color.startsWith("rgb") ? [r, g, b, a] : null;
    parsed.set(color, known);
  }
  return known;
}

/** The colour behind an element's text, or null if it is not one plain colour. */
export function backdropOf(style: CSSStyleDeclaration, behind: string | null): string | null {
  if (style.backgroundImage !== "none") return null;
  const color = style.backgroundColor;
  if (color === CLEAR) return behind;
  return (rgba(color)?.[3] ?? 0) > 0.9 ? color : null;
}

function paints(element: Element): boolean {
  if (/^(img|video|canvas|svg|iframe|picture|dialog)$/.test(element.localName)) return true;
  const style = getComputedStyle(element);
  return style.backgroundImage !== "none" || style.backgroundColor !== CLEAR;
}

const overlap = (a: DOMRect, b: DOMRect): boolean =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** White text often lies on a picture that is not its ancestor. */
function liesOnSomething(element: Element): boolean {
  const box = element.getBoundingClientRect();
  for (const ancestor of lineage(element).slice(0, 8)) {
    for (const pseudo of ["::before", "::after"]) {
      if (getComputedStyle(ancestor, pseudo).position === "absolute") return true;
    }
    if (paints(ancestor)) return false;
    for (const sibling of [...(ancestor.parentElement?.children ?? [])].slice(0, 30)) {
      if (sibling === ancestor || !overlap(box, sibling.getBoundingClientRect())) continue;
      if (paints(sibling) || [...sibling.querySelectorAll("*")].slice(0, 30).some(paints))
        return true;
    }
  }
  return false;
}

export function isLegible(element: Element, style: CSSStyleDeclaration, backdrop: string | null) {
  if (style.visibility !== "visible" || Number.parseFloat(style.fontSize) < 3) return false;
  const ink = rgba(style.color);
  if (!ink || backdrop === null) return true;
  if (ink[3] < 0.05) return false;
  const paper = rgba(backdrop);
  if (!paper) return true;
  const contrast =
    Math.abs(ink[0] - paper[0]) + Math.abs(ink[1] - paper[1]) + Math.abs(ink[2] - paper[2]);
  return contrast > 24 || style.textShadow !== "none" || liesOnSomething(element);
}

export function isFaded(element: Element, style: CSSStyleDeclaration): boolean {
  if (Number(style.opacity) >= 0.05) return false;
  // A see-through input over a styled one takes the clicks, and a hidden tab never ends a fade-in.
  const takesClicks = is(element, "input,select") && style.pointerEvents !== "none";
  return !takesClicks && element.getAnimations().length === 0;
}

export function isClippedAway(style: CSSStyleDeclaration, box: DOMRect): boolean {
  if ((box.width <= 1 || box.height <= 1) && style.display !== "inline") {
    if (box.height <= 1 ? style.overflowY !== "visible" : style.overflowX !== "visible")
      return true;
  }
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  return /^rect\(([01]px,? ?){4}\)/.test(style.clip) || /^inset\((50|100)%\)/.test(style.clipPath);
}

/** The layer, such as a dialog or a sticky bar, that lies over this element at a point. */
export function coverAt(element: Element, x: number, y: number): Element | null {
  const hit = elementAt(x, y);
  if (!hit || within(hit, element)) return null;
  const modal = document.querySelector("dialog:modal") ?? document.fullscreenElement;
  if (modal && !within(element, modal)) return modal;
  const above = lineage(hit).filter((layer) => !within(element, layer));
  const floating = above.findLast((layer) =>
    /^(fixed|absolute|sticky)$/.test(getComputedStyle(layer).position),
  );
  return floating && above.some(paints) ? floating : null;
}
