// A ref is bound to its element and to what was shown of it. If that changes, the element gets a
// new ref and the old one is stale.
import { Failure } from "../shared/failure";
import { describe, nameOf, roleOf } from "./controls";
import { rowLabel } from "./locator";

interface Bound {
  id: number;
  /** Null for a mere place in the page, such as a heading or a cursor. */
  meaning: string | null;
}

const nodes = new Map<number, WeakRef<Node>>();
const bound = new WeakMap<Node, Bound>();
const collected = new FinalizationRegistry((id: number) => nodes.delete(id));
export let refCount = 0;

const meaningOf = (element: Element, role: string | null, name: string): string =>
  `${role}\n${name}\n${rowLabel(element)}`;

function bind(node: Node, meaning: string | null): number {
  const known = bound.get(node);
  if (known) known.meaning ??= meaning;
  if (known && (meaning === null || known.meaning === meaning)) return known.id;
  if (known) nodes.delete(known.id);
  const id = ++refCount;
  bound.set(node, { id, meaning });
  nodes.set(id, new WeakRef(node));
  collected.register(node, id);
  return id;
}

export const controlRef = (element: Element, role: string, name: string): number =>
  bind(element, meaningOf(element, role, name));

export const placeRef = (node: Node): number => bind(node, null);

/** How a ref stands in text. The host replaces it with the session's own. */
export const mark = (id: number): string => `\u0001${id}\u0002`;

export function nodeOf(id: number): Node {
  const node = nodes.get(id)?.deref();
  if (!node?.isConnected) {
    throw new Failure("stale_ref", "Its element has gone or changed. Take a new snapshot.");
  }
  return node;
}

export function elementOf(id: number): Element {
  const node = nodeOf(id);
  const element = node instanceof Element ? node : node.parentElement;
  if (!element) throw new Failure("stale_ref", "It is not an element. Take a new snapshot.");
  const meaning = bound.get(node)?.meaning;
  if (meaning && element.checkVisibility()) {
    // Whether a script listens shows only in the cursor, which a click or a drag can change.
    const role = roleOf(element) ?? "clickable";
    if (meaning !== meaningOf(element, role, nameOf(element))) {
      const now = `${describe(element)} ${rowLabel(element)}`.trim();
      throw new Failure("stale_ref", `Its element is now ${now}. Take a new snapshot.`);
    }
  }
  return element;
}
