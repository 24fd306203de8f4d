// Lists, checkboxes and sliders, native and custom.
import { Failure } from "../../shared/failure";
import { checkedState, describe, nameOf, rawValue } from "../controls";
import { clip, focused, isShown, lineage, quote } from "../dom";
import { fold } from "../seeing/find";
import { nextTask, until } from "../waiting";
import { announceValue, pressKey, takesText } from "./keyboard";
import { type Aim, aimAt, click, focus } from "./pointer";
import { checkAfterwards } from "./settle";
import { insertText } from "./typing";

const OPENS_MS = 400;
const MOST_SLIDER_STEPS = 2000;
const FILTERS_MS = 2500;

/** The option with exactly this label, or else the only one that holds it. */
function pick<T>(options: T[], labelOf: (option: T) => string, label: string): T | undefined {
  const wanted = fold(label);
  const partial = options.filter((option) => fold(labelOf(option)).includes(wanted));
  return (
    partial.find((option) => fold(labelOf(option)) === wanted) ??
    (partial.length === 1 ? partial[0] : undefined)
  );
}

function noSuchOption(element: Element, label: string, labels: string[]): Failure {
  const listed = labels.length
    ? `It has ${clip(labels.map(quote).join(", "), 600)}`
    : "It shows none";
  return new Failure(
    "rejected",
    `${describe(element)} has no one option ${quote(label)}. ${listed}.`,
  );
}

export function requireOption(select: HTMLSelectElement, label: string): HTMLOptionElement {
  const options = [...select.options].filter((option) => !option.disabled);
  const option = pick(options, (o) => o.label, label) ?? options.find((o) => o.value === label);
  if (option) return option;
  throw noSuchOption(
    select,
    label,
    options.map((o) => o.label),
  );
}

export function selectNative(select: HTMLSelectElement, option: HTMLOptionElement): void {
  focus(select);
  option.selected = true;
  announceValue(select);
  const { label } = option;
  checkAfterwards(() =>
    !select.isConnected || [...select.selectedOptions].some((chosen) => chosen.label === label)
      ? null
      : `The page undid the choice: ${describe(select)} is now ${quote(rawValue(select) ?? "")}.`,
  );
}

/** A custom list makes its options anywhere in the document, and only once it is open. */
export async function selectCustom(aim: Aim, element: Element, label: string): Promise<void> {
  const roots = new Set([document, element.getRootNode() as ParentNode]);
  const shown = (selector: string) =>
    [...roots].flatMap((root) => [...root.querySelectorAll(selector)]).filter(isShown);
  const open = element.ariaExpanded === "true" || element.role === "listbox";
  const others = new Set([...(open ? [] : shown("[role=option]")), ...shown("li:not([role])")]);
  const fresh = (selector: string) => shown(selector).filter((option) => !others.has(option));
  // Older autocompletes give their options no role.
  const options = () =>
    [fresh("[role=option]"), fresh("li:not([role])")].find((found) => found.length) ?? [];
  const exact = () => options().find((option) => fold(nameOf(option)) === fold(label));
  const before = rawValue(element);
  if (!open) await click(aim);
  await until(() => options().length, OPENS_MS);
  if (!exact() && takesText(focused())) {
    document.execCommand("selectAll");
    insertText(focused(), label);
    await nextTask();
  }
  const option = await until(
    () => pick(options(), nameOf, label),
    exact() || !options().length || takesText(focused()) ? FILTERS_MS : 0,
  );
  if (!option) throw noSuchOption(element, label, options().map(nameOf));
  const chosen = fold(nameOf(option));
  await click(aimAt(option));
  checkAfterwards(() => {
    if (!element.isConnected || (option.isConnected && option.ariaSelected === "true")) return null;
    const widget = lineage(element)
      .slice(0, 4)
      .findLast((node) => node !== document.body && node !== document.documentElement);
    const shows = fold(
      `${rawValue(element) ?? ""} ${widget instanceof HTMLElement ? widget.innerText : ""}`,
    );
    // A list may show a choice more briefly than it offered it.
    const kept =
      shows.includes(chosen) || shows.includes(fold(label)) || rawValue(element) !== before;
    return kept
      ? null
      : `The page did not keep the choice: ${describe(element)} is ${quote(rawValue(element) ?? "")}.`;
  });
}

export function requireCheckable(element: Element): void {
  if (checkedState(element) === null) {
    throw new Failure("rejected", `${describe(element)} cannot be checked. Use click.`);
  }
}

export async function setChecked(aim: Aim, element: Element, wanted: boolean): Promise<void> {
  if (checkedState(element) !== wanted) await click(aim);
  checkAfterwards(() =>
    !element.isConnected || checkedState(element) === wanted
      ? null
      : `${describe(element)} is still ${wanted ? "unchecked" : "checked"}.`,
  );
}

export const isCustomSlider = (element: Element): boolean =>
  element.role === "slider" && !(element instanceof HTMLInputElement);

/** Steps by the arrow keys, which every such slider takes: https://www.w3.org/WAI/ARIA/apg/patterns/slider/ */
export function prepareSlide(slider: Element, text: string): () => Promise<void> {
  const wanted = Number(text);
  if (!text.trim() || Number.isNaN(wanted))
    throw new Failure("bad_arguments", `${describe(slider)} takes a number.`);
  const gap = () => wanted - Number(slider.ariaValueNow);
  return async () => {
    focus(slider);
    const direction = Math.sign(gap());
    for (let presses = 0; gap() * direction > 0 && presses < MOST_SLIDER_STEPS; presses++) {
      const before = gap();
      pressKey({ key: direction > 0 ? "ArrowRight" : "ArrowLeft" });
      await nextTask();
      if (!(await until(() => gap() !== before, OPENS_MS))) break;
    }
    checkAfterwards(() =>
      gap() === 0 ? null : `${describe(slider)} stopped at ${slider.ariaValueNow}.`,
    );
  };
}
