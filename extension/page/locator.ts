// Tells a control from others of the same role and name, in a way that survives a reload.
import type { Locator } from "../shared/protocol";
import { CONTROLS, isField, nameOf, roleOf } from "./controls";
import { clip, is, tidy } from "./dom";

const ROWS = "tr,li,article,[role=row],[role=listitem]";
const NOT_CONTEXT = "button,select,textarea,script,style,[role=alert],[role=status],[aria-live]";

function textsIn(container: Element): TreeWalker {
  return document.createTreeWalker(container, NodeFilter.SHOW_TEXT, (node) =>
    /\S/.test(node.nodeValue ?? "") && !node.parentElement?.closest(NOT_CONTEXT)
      ? NodeFilter.FILTER_ACCEPT
      : NodeFilter.FILTER_SKIP,
  );
}

/** A list that recycles its elements keeps a button and its name, and changes the row around it. */
export function rowLabel(element: Element): string {
  const row = element.closest(ROWS);
  return row ? tidy(textsIn(row).nextNode()?.nodeValue) : "";
}

/** What would name a field, at a fraction of the cost of working its name out. */
function caption(element: Element): string {
  if (!isField(element) || element.hasAttribute("aria-labelledby")) return "";
  return tidy(element.ariaLabel ?? element.labels?.[0]?.textContent);
}

/** The widest ancestor that holds no twin of the control, if the page has a twin. */
function ownBranch(element: Element): Element | null {
  const text = element.textContent;
  const name = nameOf(element);
  const own = caption(element);
  let branch = element;
  for (let parent = element.parentElement; parent; parent = parent.parentElement) {
    for (const other of parent.querySelectorAll(element.localName)) {
      if (other.textContent !== text || branch.contains(other)) continue;
      if (own && own !== (caption(other) || own)) continue;
      if (other.checkVisibility() && nameOf(other) === name) return branch;
    }
    branch = parent;
  }
  return null;
}

/** The text before the control: what comes after it is where messages about it appear. */
function leadingText(container: Element, element: Element): string {
  const walker = textsIn(container);
  let text = "";
  while (walker.nextNode() && text.length < 80) {
    const after =
      element.compareDocumentPosition(walker.currentNode) & Node.DOCUMENT_POSITION_FOLLOWING;
    if (after && text) break;
    if (!element.contains(walker.currentNode)) text += ` ${walker.currentNode.nodeValue}`;
  }
  return tidy(text);
}

/** For twins that are siblings, with no element around each: the text since the previous control. */
function precedingText(element: Element): string {
  let text = "";
  for (let node = element.previousSibling; node && text.length < 80; node = node.previousSibling) {
    if (node instanceof Element && is(node, CONTROLS) && text.trim()) break;
    text = `${node.textContent} ${text}`;
  }
  return tidy(text);
}

function contextOf(element: Element): string {
  const container = element.closest(ROWS) ?? ownBranch(element);
  if (!container) return "";
  return clip(leadingText(container, element) || precedingText(container), 80);
}

const AMOUNT = /[$€£¥₹]\s?\d[\d.,]*|\d[\d.,]*\s?[$€£¥₹]|\d[\d,.]*[.,]\d\d\b/g;

export const withoutAmounts = (text: string): string => tidy(text.replace(AMOUNT, ""));

function* namesIn(container: Element | null, element: Element): Generator<string> {
  if (!container) return;
  const title = container.querySelector("h1,h2,h3,h4,h5,h6");
  for (const walker of [...(title ? [textsIn(title)] : []), textsIn(container)]) {
    while (walker.nextNode()) {
      const text = clip(withoutAmounts(walker.currentNode.nodeValue ?? ""), 80);
      if (/[\p{L}\d]/u.test(text) && !element.contains(walker.currentNode)) yield text;
    }
  }
}

/** What names its row or card, and is likely to next week: never a price. */
export function rowName(element: Element): string {
  const row = element.closest(ROWS);
  // A link that is all there is in its item belongs to a menu.
  if (row?.textContent.trim() === element.textContent.trim() && element.localName === "a")
    return "";
  return (
    namesIn(row, element).next().value ?? namesIn(ownBranch(element), element).next().value ?? ""
  );
}

export function isInRow(element: Element, name: string): boolean {
  const row = element.closest(ROWS);
  const says = (container: Element | null) =>
    namesIn(container, element).some((text) => text === name);
  if (row && namesIn(row, element).next().value) return says(row);
  return says(ownBranch(element) ?? document.body);
}

export function locatorOf(element: Element): Locator {
  const role = roleOf(element);
  if (!role)
    return {
      role: element.localName,
      name: clip(tidy(element.textContent), 60),
      context: rowLabel(element),
    };
  return { role, name: nameOf(element), context: contextOf(element) };
}
