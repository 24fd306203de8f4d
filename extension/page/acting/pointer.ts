// A mouse made of events, in the order that Chrome sends a real one's.
// https://w3c.github.io/pointerevents/#mapping-for-devices-that-support-hover
import { Failure } from "../../shared/failure";
import { CONTROLS, describe, isDisabled } from "../controls";
import { elementAt, focused, is, isShown, lineage, within } from "../dom";
import { coverAt } from "../seeing/visibility";
import { nextTask } from "../waiting";
import { markHovered } from "./hovering";
import { stir } from "./settle";

export interface Aim {
  target: Element;
  clientX: number;
  clientY: number;
}

export const BUBBLING = { bubbles: true, cancelable: true, composed: true, view: window };
const FOCUSABLE = "input,textarea,select,button,summary,a[href],[tabindex],[contenteditable]";
const SPOTS = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
] as const;

/** Whether a click on `hit` is a click on the element, and not on a control inside or above it. */
function reaches(hit: Element, element: Element, x: number, y: number): boolean {
  const path = lineage(hit);
  if (path.some((node) => node instanceof HTMLLabelElement && node.control === element))
    return true;
  const control = path.find((node) => node === element || is(node, CONTROLS));
  if (control === element) return true;
  if (control && !within(element, control))
    return element instanceof HTMLLabelElement && element.control === control;
  // A field's own placeholder or icon may lie over it.
  const widget = lineage(element)[3];
  return (
    is(element, "input,textarea") && !!widget && within(hit, widget) && !coverAt(element, x, y)
  );
}

function tryToAim(element: Element): Aim | Element | null {
  let obstacle: Element | null = null;
  for (const box of element.getClientRects()) {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    if (left > right || top > bottom) continue;
    for (const [across, down] of SPOTS) {
      const [clientX, clientY] = [left + (right - left) * across, top + (bottom - top) * down];
      const target = elementAt(clientX, clientY);
      if (target && reaches(target, element, clientX, clientY)) return { target, clientX, clientY };
      obstacle ??= coverAt(element, clientX, clientY) ?? target;
    }
  }
  return obstacle;
}

/** Finds where a person would click, or says why they could not. It changes only the scroll. */
export function aimAt(element: Element): Aim {
  if (!isShown(element))
    throw new Failure("stale_ref", `${describe(element)} is hidden now. Take a new snapshot.`);
  if (isDisabled(element)) throw new Failure("rejected", `${describe(element)} is disabled.`);
  let aim = tryToAim(element);
  if (!aim || aim instanceof Element) {
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    aim = tryToAim(element);
  }
  if (aim && !(aim instanceof Element)) return aim;
  const why = aim
    ? `is covered by ${describe(aim)}. Deal with that first`
    : "cannot be brought on to the screen";
  throw new Failure("covered", `${describe(element)} ${why}.`);
}

export function pointer(
  type: string,
  { target, ...point }: Aim,
  extra: PointerEventInit = {},
): boolean {
  const place = { ...point, screenX: point.clientX, screenY: point.clientY };
  const identity = {
    pointerId: 1,
    pointerType: "mouse",
    isPrimary: true,
    pressure: extra.buttons ? 0.5 : 0,
  };
  const Kind = type.startsWith("mouse") || type === "dblclick" ? MouseEvent : PointerEvent;
  stir();
  return target.dispatchEvent(new Kind(type, { ...BUBBLING, ...place, ...identity, ...extra }));
}

let hovered: Element[] = [];

export function moveTo(aim: Aim): void {
  const path = lineage(aim.target);
  const both = (type: string, target: Element, extra: PointerEventInit) => {
    for (const kind of ["pointer", "mouse"]) pointer(kind + type, { ...aim, target }, extra);
  };
  const [previous] = hovered;
  if (previous !== aim.target) {
    const [from, to] = [
      { relatedTarget: previous?.isConnected ? previous : null },
      { relatedTarget: aim.target },
    ];
    if (previous) both("out", previous, to);
    for (const left of hovered)
      if (!path.includes(left)) both("leave", left, { ...to, bubbles: false });
    both("over", aim.target, from);
    for (const entered of path.toReversed()) {
      if (!hovered.includes(entered)) both("enter", entered, { ...from, bubbles: false });
    }
  }
  hovered = path;
  markHovered(path);
  both("move", aim.target, {});
}

/** A page without the system's focus moves `activeElement` but fires no events; we add them. */
export function withFocusEvents(move: () => void): void {
  const before = focused();
  move();
  const after = focused();
  if (after === before || document.hasFocus()) return;
  const fire = (target: Element, type: string, relatedTarget: Element) => {
    const bubbles = type === "focusin" || type === "focusout";
    if (target !== document.body)
      target.dispatchEvent(new FocusEvent(type, { bubbles, composed: true, relatedTarget }));
  };
  fire(before, "blur", after);
  fire(before, "focusout", after);
  fire(after, "focus", before);
  fire(after, "focusin", before);
}

export function focus(element: Element): void {
  withFocusEvents(() => (element as HTMLElement).focus({ preventScroll: true }));
}

/** Cancelling `pointerdown` turns the mouse events off; cancelling `mousedown`, its default. */
export function press(aim: Aim, init: PointerEventInit = {}) {
  const before = focused();
  let [withMouse, allowed] = [true, true];
  withFocusEvents(() => {
    withMouse = pointer("pointerdown", aim, { buttons: 1, ...init });
    allowed = !withMouse || pointer("mousedown", aim, { buttons: 1, detail: 1, ...init });
  });
  if (allowed && focused() === before) {
    const focusable = lineage(aim.target).find((node) => is(node, FOCUSABLE));
    if (focusable) focus(focusable);
    else withFocusEvents(() => (before as HTMLElement).blur?.());
  }
  return { withMouse, allowed };
}

export function release(aim: Aim, withMouse: boolean, init: PointerEventInit = {}): void {
  pointer("pointerup", aim, init);
  if (withMouse) pointer("mouseup", aim, { detail: 1, ...init });
}

export async function click(aim: Aim, detail = 1): Promise<void> {
  moveTo(aim);
  const { withMouse } = press(aim, { detail });
  await nextTask();
  release(aim, withMouse, { detail });
  if (aim.target.isConnected) withFocusEvents(() => pointer("click", aim, { detail }));
}

export async function doubleClick(aim: Aim): Promise<void> {
  await click(aim);
  await click(aim, 2);
  pointer("dblclick", aim, { detail: 2 });
}

export function rightClick(aim: Aim): void {
  moveTo(aim);
  const { withMouse } = press(aim, { button: 2, buttons: 2 });
  pointer("contextmenu", aim, { button: 2 });
  release(aim, withMouse, { button: 2 });
}
