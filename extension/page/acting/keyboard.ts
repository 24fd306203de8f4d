// Keys. A synthetic key has no default effect, so the usual ones are supplied here.
import { Failure } from "../../shared/failure";
import { CONTROLS, isDisabled, isEditor } from "../controls";
import { focused, is, isShown, quote } from "../dom";
import { defaultButton, submitsOnEnter } from "./forms";
import { BUBBLING, focus, withFocusEvents } from "./pointer";
import { scroll } from "./scrolling";
import { stir } from "./settle";

const KEY_CODES: Record<string, number> = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Escape: 27,
  " ": 32,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Delete: 46,
  ...Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`F${n + 1}`, 112 + n])),
};
const ALIASES: Record<string, string> = {
  esc: "Escape",
  return: "Enter",
  space: " ",
  del: "Delete",
  up: "ArrowUp",
  down: "ArrowDown",
  left: "ArrowLeft",
  right: "ArrowRight",
  ...Object.fromEntries(Object.keys(KEY_CODES).map((key) => [key.toLowerCase(), key])),
};
const SCROLLS: Record<string, string> = { PageDown: "down", PageUp: "up", Home: "top", End: "end" };

export const isMac = (): boolean => navigator.platform.startsWith("Mac");

export interface Chord {
  key: string;
  ctrlKey?: boolean;
  metaKey?: boolean;
  altKey?: boolean;
  shiftKey?: boolean;
}

export function parseChord(text: string): Chord {
  const names = text.split(/\+(?!$)/);
  const last = names.pop() ?? "";
  const key = [...last].length === 1 ? last : ALIASES[last.trim().toLowerCase()];
  const mod = isMac() ? "metaKey" : "ctrlKey";
  const flags = {
    mod,
    ctrl: "ctrlKey",
    control: "ctrlKey",
    cmd: "metaKey",
    meta: "metaKey",
    alt: "altKey",
    shift: "shiftKey",
  };
  const held = names.map((name) => (flags as Record<string, string>)[name.trim().toLowerCase()]);
  if (!key || held.includes(undefined)) {
    throw new Failure(
      "bad_arguments",
      `${quote(text)} is not a key. Use one like Enter, Tab, ArrowDown or Mod+A.`,
    );
  }
  const chord: Chord = { key, ...Object.fromEntries(held.map((flag) => [flag, true])) };
  return held.length && !chord.shiftKey && key.length === 1
    ? { ...chord, key: key.toLowerCase() }
    : chord;
}

/** Returns whether the page left the key to the browser. */
export function keyEvent(type: "keydown" | "keypress" | "keyup", chord: Chord): boolean {
  const { key } = chord;
  const letter = /^[a-z]$/i.test(key)
    ? `Key${key.toUpperCase()}`
    : /^\d$/.test(key)
      ? `Digit${key}`
      : key;
  const physical = KEY_CODES[key] ?? (/^[a-z\d]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : 0);
  const keyCode = type === "keypress" && key.length === 1 ? key.charCodeAt(0) : physical;
  const codes = {
    code: key === " " ? "Space" : letter,
    keyCode,
    which: keyCode,
    charCode: type === "keypress" ? keyCode : 0,
  };
  stir();
  return focused().dispatchEvent(new KeyboardEvent(type, { ...BUBBLING, ...chord, ...codes }));
}

export const takesText = (element: Element): boolean =>
  isEditor(element) || is(element, "input:read-write,textarea:read-write");

/** `execCommand` fires no `beforeinput`, which is all that some editors listen to. */
export function edit(inputType: string, command: string, data?: string): void {
  if (
    focused().dispatchEvent(
      new InputEvent("beforeinput", { ...BUBBLING, inputType, data: data ?? null }),
    )
  ) {
    document.execCommand(command, false, data);
  }
}

function tab(from: Element, backwards: boolean): void {
  const stops = [...document.querySelectorAll<HTMLElement>(`${CONTROLS},[tabindex]`)].filter(
    (stop) => stop.tabIndex >= 0 && isShown(stop) && !isDisabled(stop),
  );
  const next = stops.at((stops.indexOf(from as HTMLElement) + (backwards ? -1 : 1)) % stops.length);
  if (next) focus(next);
}

function enter(element: Element): void {
  if (submitsOnEnter(element)) {
    const button = defaultButton(element.form);
    if (button) (button as HTMLElement).click();
    else HTMLFormElement.prototype.requestSubmit.call(element.form);
  } else if (isEditor(element)) edit("insertParagraph", "insertParagraph");
  else if (element instanceof HTMLTextAreaElement) edit("insertLineBreak", "insertLineBreak");
  else if (is(element, "a[href],button,summary,input:not(:read-write)"))
    (element as HTMLElement).click();
}

function step(element: Element, by: number): boolean {
  if (element instanceof HTMLSelectElement) {
    element.selectedIndex = Math.max(0, Math.min(element.length - 1, element.selectedIndex - by));
  } else if (element instanceof HTMLInputElement && /^(range|number)$/.test(element.type))
    element.stepUp(by);
  else return false;
  announceValue(element);
  return true;
}

export function announceValue(element: Element): void {
  stir();
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

function defaultEffect(chord: Chord): void {
  const element = focused();
  const { key } = chord;
  const arrow = { ArrowUp: 1, ArrowRight: 1, ArrowDown: -1, ArrowLeft: -1 }[key];
  if (chord.ctrlKey || chord.metaKey) {
    if (key === "a") document.execCommand("selectAll");
  } else if (key === "Tab") tab(element, chord.shiftKey === true);
  else if (key === "Escape") {
    const dialog = [...document.querySelectorAll<HTMLDialogElement>("dialog:modal")].at(-1);
    if (dialog?.dispatchEvent(new Event("cancel", { cancelable: true }))) dialog.close();
    document.querySelector<HTMLElement>(":popover-open")?.hidePopover();
  } else if (key === "Enter") {
    if (keyEvent("keypress", chord)) enter(element);
  } else if (arrow && step(element, arrow)) return;
  else if (takesText(element)) {
    if (key === "Backspace") edit("deleteContentBackward", "delete");
    else if (key === "Delete") edit("deleteContentForward", "forwardDelete");
    else if ([...key].length === 1 && keyEvent("keypress", chord))
      edit("insertText", "insertText", key);
  } else if (key === " " && is(element, "button,summary,input")) (element as HTMLElement).click();
  else if (key in SCROLLS) scroll(element, SCROLLS[key] as string);
}

export function pressKey(chord: Chord): void {
  withFocusEvents(() => {
    if (keyEvent("keydown", chord)) defaultEffect(chord);
  });
  keyEvent("keyup", chord);
}
