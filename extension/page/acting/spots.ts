// From the way a step names its element to the element.
import { Failure } from "../../shared/failure";
import type { Spot } from "../../shared/protocol";
import { nameOf } from "../controls";
import { childrenOf, elementAt, quote } from "../dom";
import { elementOf } from "../refs";
import { fold } from "../seeing/find";
import { wordsOf } from "../seeing/render";
import { type Control, type Line, walk } from "../seeing/walk";

const loosely = (text: string): string => fold(text).replace(/[\s:*]+$/, "");

/** Plain text can be clicked too, where a script listens and nothing shows it. */
function holdersOfText(lines: Line[], wanted: string): Element[] {
  const holders = new Set<Element>();
  const visit = (node: Node): void => {
    if (node instanceof Element) childrenOf(node).forEach(visit);
    else if (node.parentElement?.checkVisibility() && fold(node.textContent ?? "") === wanted)
      holders.add(node.parentElement);
  };
  for (const line of lines) {
    const block = line.node.parentElement;
    if (block && fold(wordsOf(line)).includes(wanted)) visit(block.closest("li,tr,p") ?? block);
  }
  return [...holders];
}

function named(name: string, role: string | null): Element {
  const lines = walk(document.documentElement);
  const controls = lines
    .flatMap((line) => line.parts)
    .filter((part): part is Control => typeof part !== "string" && (!role || part.role === role))
    .map(({ element }) => ({ element, name: nameOf(element) }));
  const matching = (as: (text: string) => string) =>
    controls.filter((control) => as(control.name) === as(name)).map(({ element }) => element);
  const ways = [
    () => matching(String),
    () => matching(loosely),
    () => (role ? [] : holdersOfText(lines, fold(name))),
  ];
  for (const way of ways) {
    const [only, ...others] = way();
    if (others.length)
      throw new Failure(
        "ambiguous",
        `${others.length + 1} things are named ${quote(name)}. Give a ref.`,
      );
    if (only) return only;
  }
  throw new Failure(
    "target_missing",
    `No ${role ?? "control"} is named ${quote(name)}. Use find or take_snapshot.`,
  );
}

/** Null for a spot that names nothing. */
export function elementAtSpot({ ref, name, role, x, y }: Spot): Element | null {
  if (ref !== null) return elementOf(ref);
  if (name !== null) return named(name, role);
  if (x === null || y === null) return null;
  const element = elementAt(x, y);
  if (element && element.localName !== "iframe") return element;
  const why = element
    ? "is in a frame, so use a ref"
    : `is outside the ${innerWidth} by ${innerHeight} screen`;
  throw new Failure("bad_arguments", `The point ${x},${y} ${why}.`);
}
