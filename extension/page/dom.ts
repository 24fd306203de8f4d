// The tree as it is drawn: through open and closed shadow roots, and slots.

// https://dom.spec.whatwg.org/#valid-shadow-host-name
const SHADOW_HOSTS =
  /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;

function shadowOf(element: Element): ShadowRoot | null {
  if (!(element instanceof HTMLElement) || !SHADOW_HOSTS.test(element.localName)) return null;
  return chrome.dom.openOrClosedShadowRoot(element);
}

export function childrenOf(element: Element): Node[] {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  if (assigned.length) return assigned;
  const children = [];
  for (let child = (shadowOf(element) ?? element).firstChild; child; child = child.nextSibling) {
    children.push(child);
  }
  return children;
}

function slotOf(node: Node): HTMLSlotElement | undefined {
  const root = node.parentElement && shadowOf(node.parentElement);
  return [...(root?.querySelectorAll("slot") ?? [])].find((slot) =>
    slot.assignedNodes().includes(node),
  );
}

export function parentOf(node: Node): Element | null {
  const parent = node.parentNode;
  return parent instanceof ShadowRoot ? parent.host : (slotOf(node) ?? node.parentElement);
}

/** The element and its ancestors, innermost first. */
export function lineage(node: Node | null): Element[] {
  const found = [];
  for (let at = node; at; at = parentOf(at)) if (at instanceof Element) found.push(at);
  return found;
}

export const within = (node: Node, ancestor: Element): boolean =>
  ancestor.contains(node) || lineage(node).includes(ancestor);

export function elementAt(x: number, y: number): Element | null {
  let hit = document.elementFromPoint(x, y);
  while (hit) {
    const inner = shadowOf(hit)?.elementFromPoint(x, y);
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

export function focused(): Element {
  let active = document.activeElement ?? document.documentElement;
  for (;;) {
    const inner = shadowOf(active)?.activeElement;
    if (!inner) return active;
    active = inner;
  }
}

/** A form's field named "matches" hides the method of that name. */
export const is = (element: Element, selector: string): boolean =>
  Element.prototype.matches.call(element, selector);

/** Chrome scans for one tag or attribute many times faster than for a list of selectors. */
export const scanFor = (simple: string[], selector: string): Element[] => [
  ...new Set(
    simple.flatMap((each) =>
      [...document.querySelectorAll(each)].filter((element) => is(element, selector)),
    ),
  ),
];

export const isShown = (element: Element): boolean =>
  element.checkVisibility({ visibilityProperty: true });

export const CONTROL_CHARACTERS =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these delimit our own refs and frames
  /[\u0000-\u0008\u000b\u000c\u000e-\u001f\u200b\u202a-\u202e\ufeff]/g;

export const tidy = (text: string | null | undefined): string =>
  (text ?? "").replace(CONTROL_CHARACTERS, "").replace(/\s+/g, " ").trim();

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

export const quote = (text: string): string => JSON.stringify(text);
