// Typing. Each kind of field takes text through a different door, and a wrong one edits silently
// in the wrong place, so the value is always read back.
import { Failure } from "../../shared/failure";
import type { Gesture } from "../../shared/protocol";
import { describe, FIELDS, isField, isSecret, rawValue } from "../controls";
import { clip, focused, is, lineage, quote, within } from "../dom";
import { CLEAR } from "../seeing/visibility";
import { nextTask, pause } from "../waiting";
import { announceValue, edit, isMac, keyEvent, pressKey, takesText } from "./keyboard";
import { type Aim, BUBBLING, click, focus } from "./pointer";
import { checkAfterwards } from "./settle";

/** These have no caret, and take only a whole value in the format named. */
const FORMATS: Record<string, string> = {
  date: "YYYY-MM-DD",
  time: "HH:MM",
  month: "YYYY-MM",
  week: "YYYY-Www",
  "datetime-local": "YYYY-MM-DDTHH:MM",
  color: "#rrggbb",
  range: "a number",
};

/** An editor takes a caret that jumps to the start just after focus for the browser's doing. */
const AFTER_FOCUS_MS = 220;

export const typedInto = new Set<Element>();

interface EditContext extends EventTarget {
  selectionStart: number;
  selectionEnd: number;
  updateText(start: number, end: number, text: string): void;
  updateSelection(start: number, end: number): void;
}
declare const TextUpdateEvent: new (type: string, init: object) => Event;

const editContextOf = (element: Element): EditContext | null =>
  (element as { editContext?: EditContext }).editContext ?? null;

/** Text that arrives as an input method's is taken as it is, with no closing of brackets. */
function compose(target: EventTarget, text: string, change: () => void): void {
  target.dispatchEvent(new CompositionEvent("compositionstart", BUBBLING));
  change();
  target.dispatchEvent(new CompositionEvent("compositionend", { ...BUBBLING, data: text }));
}

/** https://w3c.github.io/edit-context/#update-the-editcontext */
function updateContext(context: EditContext, text: string): void {
  const [start = 0, end = 0] = [context.selectionStart, context.selectionEnd].sort((a, b) => a - b);
  const caret = start + text.length;
  context.updateText(start, end, text);
  context.updateSelection(caret, caret);
  const update = {
    text,
    updateRangeStart: start,
    updateRangeEnd: end,
    selectionStart: caret,
    selectionEnd: caret,
  };
  context.dispatchEvent(new TextUpdateEvent("textupdate", update));
}

const takesWholeValue = (element: Element): element is HTMLInputElement =>
  element instanceof HTMLInputElement && element.type in FORMATS;

/** The element itself or, for the speck that takes a code editor's keys, the editor around it. */
export function surfaceOf(element: Element): Element {
  const isSpeck = (node: Element) => {
    const { width, height } = node.getBoundingClientRect();
    return (
      getComputedStyle(node).clip !== "auto" ||
      width < 2 ||
      height < 2 ||
      editContextOf(node) !== null ||
      getComputedStyle(node).color === CLEAR
    );
  };
  return takesText(element) || takesWholeValue(element)
    ? (lineage(element).find((node) => !isSpeck(node)) ?? element)
    : element;
}

export function fieldIn(element: Element): Element | undefined {
  return [element, ...element.querySelectorAll(FIELDS)].find(
    (field) => takesText(field) || takesWholeValue(field),
  );
}

export function requireField(element: Element, text: string): Element {
  const field = fieldIn(element);
  if (!field || field.matches("[readonly]")) {
    const why = is(element, "[readonly]")
      ? "is read-only. Click it and use the calendar or list that opens"
      : "takes no text. Use click or select";
    throw new Failure("rejected", `${describe(element)} ${why}.`);
  }
  if (takesWholeValue(field) && text) {
    const trial = Object.assign(document.createElement("input"), { type: field.type });
    trial.value = text;
    if (!trial.value)
      throw new Failure("bad_arguments", `${describe(field)} takes ${FORMATS[field.type]}.`);
  }
  return field;
}

/** Editors keep their own selection, and move it only for the key that a person would press. */
function placeCaret(field: Element, place: Gesture["place"]): void {
  const keys = isMac()
    ? { append: "ArrowDown", prepend: "ArrowUp" }
    : { append: "End", prepend: "Home" };
  const chord = {
    key: place === "replace" ? "a" : keys[place],
    [isMac() ? "metaKey" : "ctrlKey"]: true,
  };
  const isInput = field instanceof HTMLInputElement;
  if (isInput || keyEvent("keydown", chord)) {
    const selection = getSelection();
    if (place !== "replace")
      selection?.modify("move", place === "append" ? "forward" : "backward", "documentboundary");
    else if (isInput || field instanceof HTMLTextAreaElement) field.select();
    else selection?.selectAllChildren(field);
    document.dispatchEvent(new Event("selectionchange"));
  }
  if (!isInput) keyEvent("keyup", chord);
}

export function insertText(field: Element, text: string): void {
  const context = editContextOf(field);
  if (!text) {
    pressKey({ key: "Backspace" });
    return;
  }
  if (context) {
    compose(context, text, () => updateContext(context, text));
    return;
  }
  if (field instanceof HTMLTextAreaElement && surfaceOf(field) !== field) {
    compose(field, text, () => {
      field.setRangeText(text, field.selectionStart, field.selectionEnd, "end");
      const composed = { inputType: "insertCompositionText", data: text, isComposing: true };
      field.dispatchEvent(new InputEvent("input", { ...BUBBLING, ...composed }));
    });
    return;
  }
  // An input that nobody can see only collects keys for something else, such as a terminal.
  if (
    field instanceof HTMLInputElement &&
    !field.checkVisibility({ opacityProperty: true }) &&
    !field.role
  ) {
    for (const key of text) pressKey({ key });
    return;
  }
  // Autocompletes and masks wake on a key, whatever the text that came with it.
  const key = { key: [...text].at(-1) ?? "" };
  const plain = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (plain) keyEvent("keydown", { key: "Unidentified" });
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  if (plain || field.dispatchEvent(new ClipboardEvent("paste", { ...BUBBLING, clipboardData }))) {
    edit("insertText", "insertText", text);
  }
  if (plain) keyEvent("keyup", key.key === "\n" ? { key: "Unidentified" } : key);
}

/** Fires `change` now, and swallows Chrome's own when the field later loses focus. */
function commit(field: Element): void {
  const value = rawValue(field);
  field.dispatchEvent(new Event("change", { bubbles: true }));
  const swallow = (event: Event) => {
    if (event.target !== field) return;
    removeEventListener("change", swallow, true);
    if (event.isTrusted && rawValue(field) === value) event.stopImmediatePropagation();
  };
  addEventListener("change", swallow, true);
}

/** A mask may add separators or change the case, and has still taken the text. */
const essence = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

export async function type(aim: Aim, field: Element, { text, place }: Gesture): Promise<void> {
  const before = shownValue(field);
  const wanted = { replace: text, append: before + text, prepend: text + before }[place];
  typedInto.add(field);
  if (takesWholeValue(field)) {
    focus(field);
    field.value = text;
    announceValue(field);
  } else {
    await click(aim);
    if (!within(focused(), field)) focus(field);
    if (!within(focused(), field))
      throw new Failure("rejected", `${describe(field)} does not keep the focus.`);
    if (place === "prepend" && !isField(field)) await pause(AFTER_FOCUS_MS);
    placeCaret(field, place);
    // An editor learns of the new selection only with the next frame.
    const isPlain =
      field instanceof HTMLInputElement || (isField(field) && surfaceOf(field) === field);
    await (isPlain ? nextTask() : pause(20));
    insertText(field, text);
    if (!(field as HTMLElement).isContentEditable) commit(field);
  }
  checkAfterwards(() => {
    if (!field.isConnected || !field.checkVisibility({ opacityProperty: true })) return null;
    const now = shownValue(field);
    const taken = holds(field, essence(now), essence(wanted), essence(text), place);
    const wiped = place !== "replace" && essence(before) !== "" && essence(now) === essence(text);
    const untouched = now === before && essence(now).length !== essence(wanted).length;
    if (taken && !wiped && !untouched && (wanted || !isField(surfaceOf(field)) || !essence(now)))
      return null;
    const instead = isSecret(field) ? "something else" : quote(clip(now, 200));
    return `The page did not keep the text: ${describe(field)} now holds ${instead}.`;
  });
}

/** An editor draws only the lines near its caret, so only those can be compared. */
function holds(
  field: Element,
  now: string,
  whole: string,
  typed: string,
  place: Gesture["place"],
): boolean {
  const nearCaret = typed.slice(-40);
  if (surfaceOf(field) !== field) return now.includes(nearCaret);
  if (isField(field)) return now.includes(whole);
  return place === "prepend" ? now.startsWith(typed.slice(0, 40)) : now.endsWith(nearCaret);
}

function shownValue(field: Element): string {
  const surface = surfaceOf(field);
  return surface !== field && surface instanceof HTMLElement
    ? `${surface.innerText}${rawValue(field)}`
    : (rawValue(field) ?? "");
}

export function hasUnsentInput(): boolean {
  for (const field of typedInto) if (!field.isConnected) typedInto.delete(field);
  return [...typedInto].some((field) => rawValue(field));
}
