// Lists and checkboxes, native and custom.
import { Failure } from "../../shared/failure";
import { checkedState, describe, nameOf, rawValue } from "../controls";
import { clip, focused, isShown, quote } from "../dom";
import { fold } from "../seeing/find";
import { nextTask, until } from "../waiting";
import { announceValue, takesText } from "./keyboard";
import { type Aim, aimAt, click, focus } from "./pointer";
import { checkAfterwards } from "./settle";
import { insertText } from "./typing";

const OPENS_MS = 400;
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
  const shown = () =>
    [...roots].flatMap((root) => [...root.querySelectorAll("[role=option]")]).filter(isShown);
  const open = element.ariaExpanded === "true" || element.role === "listbox";
  const others = new Set(open ? [] : shown());
  const options = () => shown().filter((option) => !others.has(option));
  const exact = () => options().find((option) => fold(nameOf(option)) === fold(label));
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
  await click(aimAt(option));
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
