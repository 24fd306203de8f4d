// What operating an element would submit or follow, and with which values.
import type { FieldValue, FormFacts } from "../../shared/protocol";
import {
  checkedState,
  FIELDS,
  inputBehind,
  isField,
  isSecret,
  nameOf,
  rawValue,
} from "../controls";
import { clip, is, isShown, lineage } from "../dom";

const MOST_FIELDS = 100;
const AMOUNT =
  /\p{Sc}\s?\d[\d.,]*\d|\p{Sc}\s?\d|\d[\d.,]*\s?(\p{Sc}|USD|EUR|GBP|CHF|kr\b|zł|円|元)/gu;

export function formOf(element: Element): HTMLFormElement | null {
  const own = isField(element) || element instanceof HTMLButtonElement ? element.form : null;
  return own ?? element.closest("form");
}

export function isSubmitter(element: Element): boolean {
  const native = element instanceof HTMLButtonElement || element instanceof HTMLInputElement;
  return native && element.form !== null && /^(submit|image)$/.test(element.type);
}

/** A field named "elements", "action" or "method" hides the form's own property of that name. */
function formProperty<K extends keyof HTMLFormElement>(
  form: HTMLFormElement,
  key: K,
): HTMLFormElement[K] {
  return Reflect.get(HTMLFormElement.prototype, key, form);
}

const controlsOf = (form: HTMLFormElement): Element[] => [...formProperty(form, "elements")];

/** https://html.spec.whatwg.org/multipage/form-control-infrastructure.html#implicit-submission */
export function submitsOnEnter(
  element: Element,
): element is HTMLInputElement & { form: HTMLFormElement } {
  return (
    element instanceof HTMLInputElement &&
    !!element.form &&
    !/^(button|reset|submit|image|file)$/.test(element.type)
  );
}

export const defaultButton = (form: HTMLFormElement): Element | undefined =>
  controlsOf(form).find(isSubmitter);

export function formFacts(form: HTMLFormElement, submitter: Element): FormFacts {
  const action = submitter.getAttribute("formaction") ?? formProperty(form, "action");
  const typed = controlsOf(form).filter(
    (field) => field.matches("textarea,input:read-write") && isShown(field),
  );
  const searchField =
    "[type=search],[role=searchbox],[name=q],[name=query],[name*=search i],[name*=keyword i]";
  return {
    method: (submitter.getAttribute("formmethod") ?? formProperty(form, "method")).toUpperCase(),
    action: URL.parse(action, document.baseURI)?.href ?? "",
    search:
      form.closest("search,[role=search]") !== null ||
      (typed.length > 0 && typed.every((field) => field.matches(searchField))),
    has_file: controlsOf(form).some(
      (field) => field instanceof HTMLInputElement && !!field.files?.length,
    ),
  };
}

/** The form, or for a page that has none, the nearest ancestor with a field in it. */
export function scopeOf(element: Element): Element {
  const bounds = "tr,li,article,dialog,[role=row],[role=dialog],body";
  const holder = (node: Element) =>
    node !== element && (is(node, bounds) || node.querySelector(FIELDS));
  return formOf(element) ?? lineage(element).find(holder) ?? document.documentElement;
}

export function fieldsIn(scope: Element): Element[] {
  const listed = scope instanceof HTMLFormElement ? controlsOf(scope) : [];
  const all = new Set([
    ...scope.querySelectorAll(FIELDS),
    ...listed.filter((field) => field.matches(FIELDS)),
  ]);
  return [...all].slice(0, MOST_FIELDS);
}

export function valuesIn(scope: Element): FieldValue[] {
  return fieldsIn(scope).flatMap((field) => {
    const labelled = isField(field) && [...(field.labels ?? [])].some(inputBehind);
    const value = checkedState(field) ? "checked" : rawValue(field);
    if (!value || !(labelled || isShown(field))) return [];
    return { label: clip(nameOf(field), 60), value: isSecret(field) ? "••••" : value };
  });
}

export function hiddenValuesIn(scope: Element): string[] {
  return [...scope.querySelectorAll<HTMLInputElement>("input[type=hidden]")].map(
    (input) => input.value,
  );
}

/** The sums of money that stand nearest to the element. */
export function amountsNear(element: Element): string[] {
  for (const ancestor of lineage(element)) {
    if (!(ancestor instanceof HTMLElement) || ancestor.textContent.length > 20_000) break;
    const amounts = ancestor.innerText.match(AMOUNT);
    if (amounts) return [...new Set(amounts)].slice(-5);
  }
  return [];
}
