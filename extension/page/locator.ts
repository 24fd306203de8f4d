// Tells a control from others of the same role and name, in a way that survives a reload.
import type { Locator } from "../shared/protocol";
import { CONTROLS, nameOf, roleOf } from "./controls";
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

/** The widest ancestor that holds no twin of the control, if the page has a twin. */
function ownBranch(element: Element): Element | null {
  const text = element.textContent;
  const name = nameOf(element);
  let branch = element;
  for (let parent = element.parentElement; parent; parent = parent.parentElement) {
    for (const other of parent.querySelectorAll(element.localName)) {
      if (other.textContent !== text || branch.contains(other)) continue;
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
