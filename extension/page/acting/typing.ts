// Typing. Each kind of field takes text through a different door, and a wrong one edits silently
// in the wrong place, so the value is always read back.
import { Failure } from "../../shared/failure";
import type { Gesture } from "../../shared/protocol";
import { describe, FIELDS, isSecret, rawValue } from "../controls";
import { clip, focused, quote, within } from "../dom";
import { nextTask } from "../waiting";
import { announceValue, edit, isMac, keyEvent, takesText } from "./keyboard";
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

export const typedInto = new Set<Element>();

const takesWholeValue = (element: Element): element is HTMLInputElement =>
  element instanceof HTMLInputElement && element.type in FORMATS;

export function fieldIn(element: Element): Element | undefined {
  return [element, ...element.querySelectorAll(FIELDS)].find(
    (field) => takesText(field) || takesWholeValue(field),
  );
}

export function requireField(element: Element, text: string): Element {
  const field = fieldIn(element);
  if (!field || field.matches("[readonly]")) {
    const why = element.matches("[readonly]")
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
  const plain = field instanceof HTMLInputElement;
  if (plain || keyEvent("keydown", chord)) {
    if (plain || field instanceof HTMLTextAreaElement) field.select();
    else getSelection()?.selectAllChildren(field);
    if (place !== "replace") {
      getSelection()?.modify(
        "move",
        place === "append" ? "forward" : "backward",
        "documentboundary",
      );
    }
    document.dispatchEvent(new Event("selectionchange"));
  }
  if (!plain) keyEvent("keyup", chord);
}

export function insertText(field: Element, text: string): void {
  // Autocompletes and masks wake on a key, whatever the text that came with it.
  const key = { key: [...text].at(-1) ?? "Backspace" };
  const plain = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (plain) keyEvent("keydown", { key: "Unidentified" });
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  if (!text) edit("deleteContentBackward", "delete");
  else if (
    plain ||
    field.dispatchEvent(new ClipboardEvent("paste", { ...BUBBLING, clipboardData }))
  ) {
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
  const before = rawValue(field) ?? "";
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
    placeCaret(field, place);
    await nextTask();
    insertText(field, text);
    if (!(field as HTMLElement).isContentEditable) commit(field);
  }
  checkAfterwards(() => {
    const now = rawValue(field) ?? "";
    const taken = wanted ? essence(now).includes(essence(wanted)) : essence(now) === "";
    const leftovers = essence(now).length > essence(wanted).length && now === before;
    if (!field.isConnected || (taken && !leftovers)) return null;
    const holds = isSecret(field) ? "something else" : quote(clip(now, 200));
    return `The page did not keep the text: ${describe(field)} now holds ${holds}.`;
  });
}

export function hasUnsentInput(): boolean {
  for (const field of typedInto) if (!field.isConnected) typedInto.delete(field);
  return [...typedInto].some((field) => rawValue(field));
}
