// What counts as a control, and its role, name and state.
// https://www.w3.org/TR/html-aam-1.0/#html-element-role-mappings
import { computeAccessibleName } from "dom-accessibility-api";
import { LISTENS, orders } from "./companion/channel";
import { clip, is, isShown, parentOf, quote, tidy } from "./dom";

const ARIA_CONTROLS = [
  "button",
  "checkbox",
  "combobox",
  "link",
  "menuitem",
  "menuitemcheckbox",
  "menuitemradio",
  "option",
  "radio",
  "searchbox",
  "slider",
  "spinbutton",
  "switch",
  "tab",
  "textbox",
  "treeitem",
];
const INPUT_ROLES: Record<string, string> = {
  button: "button",
  checkbox: "checkbox",
  file: "file",
  image: "button",
  number: "spinbutton",
  radio: "radio",
  range: "slider",
  reset: "button",
  search: "searchbox",
  submit: "button",
};
const TYPED_FORMATS = /^(date|time|month|week|datetime-local|color|password)$/;
const CARD_NUMBER =
  /cc-number|card.?(number|num\b|no\b)|kartennummer|num[eé]ro de (carte|tarjeta)|卡号/i;
const CARD_CODE = /cc-(csc|exp)|\b(cvv|cvc|csc)2?\b/i;
export const LONGEST_NAME = 200;

export const FIELDS =
  "input:not([type=hidden]),select,textarea,[contenteditable=''],[contenteditable=true]";
export const CONTROLS = `a[href],button,summary,${FIELDS},${ARIA_CONTROLS.map((role) => `[role=${role}]`)}`;

export type Field = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export const isField = (element: Element): element is Field =>
  /^(input|select|textarea)$/.test(element.localName);

function isTiny(element: Element): boolean {
  const { width, height, right } = element.getBoundingClientRect();
  return width <= 2 || height <= 2 || right + scrollX <= 0 || !isShown(element);
}

/** A styled checkbox or file picker hides its input, and people click the label. */
export function inputBehind(element: Element): HTMLInputElement | null {
  const input = element instanceof HTMLLabelElement ? element.control : null;
  if (!(input instanceof HTMLInputElement) || !/^(checkbox|radio|file)$/.test(input.type))
    return null;
  return isTiny(input) ? input : null;
}

export function isEditor(element: Element): element is HTMLElement {
  if (!(element instanceof HTMLElement)) return false;
  if ("editContext" in element && element.editContext) return true;
  return element.isContentEditable && !element.parentElement?.isContentEditable;
}

const POINTING = /^(pointer|grab|move)$/;
const listening = new WeakSet<EventTarget>();
addEventListener(LISTENS, (event) => listening.add(event.composedPath()[0] as EventTarget), true);

export const learnListeners = (): void => orders.send({ type: "listeners" });

/** An element with controls or much text inside only listens on their behalf. */
const isSmall = (element: Element): boolean =>
  element.textContent.length < 2 * LONGEST_NAME && !element.querySelector(CONTROLS);

function isClickable(element: Element, style: CSSStyleDeclaration): boolean {
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (element === document.body || element === document.documentElement) return false;
  if (element.hasAttribute("onclick") || element.getAttribute("draggable") === "true") return true;
  if ((listening.has(element) || element.getAttribute("tabindex") === "0") && isSmall(element))
    return true;
  if (!POINTING.test(style.cursor)) return false;
  const parent = parentOf(element);
  return !parent || getComputedStyle(parent).cursor !== style.cursor;
}

/** Whether it holds things that can be operated in their own right. */
export function holdsControls(element: Element): boolean {
  if (element.querySelector(element.localName === "label" ? "a[href],button" : CONTROLS))
    return true;
  if (is(element, CONTROLS)) return false;
  // A list that listens for its items, with no sign of being one control itself.
  if (element.childElementCount > 1 && !POINTING.test(getComputedStyle(element).cursor))
    return true;
  return [...element.querySelectorAll("*")]
    .slice(0, 100)
    .some((inner) => isClickable(inner, getComputedStyle(inner)));
}

export function roleOf(element: Element, style = getComputedStyle(element)): string | null {
  const explicit = element.getAttribute("role")?.split(" ")[0];
  if (explicit && ARIA_CONTROLS.includes(explicit)) return explicit;
  switch (element.localName) {
    case "a":
      if (element.hasAttribute("href")) return "link";
      break;
    case "button":
    case "summary":
      return "button";
    case "select":
      return (element as HTMLSelectElement).multiple ? "listbox" : "combobox";
    case "textarea":
      return "textbox";
    case "input":
      return INPUT_ROLES[(element as HTMLInputElement).type] ?? "textbox";
    case "label": {
      const input = inputBehind(element);
      if (input) return input.type;
    }
  }
  if (isEditor(element)) return "textbox";
  return isClickable(element, style) ? "clickable" : null;
}

const holdsValue = (element: Element): boolean =>
  isField(element) || isEditor(element) || is(element, "[role=textbox],[role=combobox]");

function visibleText(element: Element): string {
  return tidy(element instanceof HTMLElement ? element.innerText : element.textContent);
}

/** For a control that has no accessible name: whatever else would tell a person what it is. */
function guessName(element: Element): string {
  const attribute = (...names: string[]) => names.map((n) => element.getAttribute(n)).find(Boolean);
  if (holdsValue(element)) {
    return tidy(attribute("placeholder", "aria-placeholder", "data-placeholder", "name", "id"));
  }
  const image = element.querySelector("img[alt],[aria-label],svg title");
  const described = image?.getAttribute("alt") ?? image?.ariaLabel ?? image?.textContent;
  return (
    visibleText(element) ||
    tidy(described || attribute("alt", "title", "id")) ||
    clip(tidy(element.getAttribute("class")), 40) ||
    (element instanceof SVGElement ? element.localName : "")
  );
}

export function nameOf(element: Element): string {
  // The full computation is slow, and most controls are a piece of text in a tag.
  const plain =
    !element.firstElementChild &&
    !element.hasAttribute("aria-label") &&
    !element.hasAttribute("aria-labelledby") &&
    !holdsValue(element);
  const name =
    (plain && tidy(element.textContent)) ||
    tidy(computeAccessibleName(element, { computedStyleSupportsPseudoElements: false })) ||
    guessName(element);
  return clip(name, LONGEST_NAME);
}

function fieldHints(element: Element): string {
  if (!(element instanceof HTMLInputElement)) return "";
  const { autocomplete, name, id, placeholder, ariaLabel, labels } = element;
  return [autocomplete, name, id, placeholder, ariaLabel, labels?.[0]?.textContent].join(" ");
}

export function isCardNumber(element: Element): boolean {
  const hints = fieldHints(element);
  return CARD_NUMBER.test(hints) && !/gift|loyalty|library|member/i.test(hints);
}

export const isCardField = (element: Element): boolean =>
  isCardNumber(element) || CARD_CODE.test(fieldHints(element));

// "Show password" turns the field into a text field, and its value is no less secret.
const passwords = new WeakSet<Element>();

export const keepSecret = (field: Element): void => void passwords.add(field);

export function isPassword(element: Element): boolean {
  const input = element instanceof HTMLInputElement ? element : null;
  if (input?.type === "password" || input?.autocomplete.endsWith("-password")) keepSecret(element);
  return passwords.has(element);
}

export const isSecret = (element: Element): boolean => isPassword(element) || isCardField(element);

export function checkedState(element: Element): boolean | null {
  const input = inputBehind(element) ?? element;
  if (input instanceof HTMLInputElement && /^(checkbox|radio)$/.test(input.type))
    return input.checked;
  const state = element.ariaChecked ?? element.ariaPressed;
  return state === null ? null : state === "true";
}

/** What the control holds, secret or not. Null if it holds nothing of the kind. */
export function rawValue(element: Element): string | null {
  if (element instanceof HTMLSelectElement) {
    return [...element.selectedOptions].map((option) => tidy(option.label)).join(", ");
  }
  if (element instanceof HTMLInputElement) {
    if (element.files) return [...element.files].map((file) => file.name).join(", ");
    const role = INPUT_ROLES[element.type] ?? "";
    return /^(button|checkbox|radio)$/.test(role) ? null : element.value;
  }
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (isEditor(element)) return element.innerText.trim();
  if (element.role === "combobox" && !element.querySelector(FIELDS)) return visibleText(element);
  return element.ariaValueText ?? element.ariaValueNow;
}

export const isDisabled = (element: Element): boolean =>
  (inputBehind(element) ?? element).matches(":disabled,[aria-disabled=true]") ||
  element.closest("[inert]") !== null;

function optionsOf(select: HTMLSelectElement): string {
  const labels = [...select.options].map((option) => clip(tidy(option.label), 60));
  const more = labels.length > 10 ? ` +${labels.length - 10} more` : "";
  return `options=${JSON.stringify(labels.slice(0, 10))}${more}`;
}

export function stateOf(element: Element, longestValue: number): string {
  if (element.localName === "a" && !element.role && element.ariaExpanded === null) return "";
  const state = [];
  const value = rawValue(element);
  if (value) state.push(isSecret(element) ? "filled" : `value=${quote(clip(value, longestValue))}`);
  if (element instanceof HTMLSelectElement) state.push(optionsOf(element));
  if (element instanceof HTMLInputElement && TYPED_FORMATS.test(element.type)) {
    state.push(`type=${element.type}`);
  }
  const details = element.localName === "summary" ? element.parentElement : null;
  const expanded = details ? String(details.hasAttribute("open")) : element.ariaExpanded;
  if (expanded) state.push(expanded === "true" ? "expanded" : "collapsed");
  if (element instanceof HTMLTextAreaElement) state.push("multiline");
  if (checkedState(element)) state.push("checked");
  if (element.ariaSelected === "true") state.push("selected");
  if (isDisabled(element)) state.push("disabled");
  if (is(element, "input[readonly],textarea[readonly]")) state.push("readonly");
  if (is(element, ":user-invalid,[aria-invalid=true]")) state.push("invalid");
  return state.join(" ");
}

/** How a message names an element. */
export function describe(element: Element): string {
  const role = roleOf(element);
  const name = role ? nameOf(element) : (element.ariaLabel ?? visibleText(element));
  return `${role ?? element.role ?? element.localName} ${quote(clip(name, 60))}`;
}
