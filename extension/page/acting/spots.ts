// From the way a step names its element to the element.
import { Failure } from "../../shared/failure";
import type { Spot } from "../../shared/protocol";
import { nameOf } from "../controls";
import { elementAt, quote } from "../dom";
import { isInRow, withoutAmounts } from "../locator";
import { elementOf } from "../refs";
import { fold } from "../seeing/find";
import { wordsOf } from "../seeing/render";
import { type Control, type Line, walk } from "../seeing/walk";

const loosely = (text: string): string => fold(text).replace(/[\s:*]+$/, "");

/** Plain text can be clicked too, where a script listens and nothing shows it. */
function holdersOfText(lines: Line[], wanted: string): Element[] {
  return lines
    .filter((line) => fold(wordsOf(line)).includes(wanted))
    .flatMap((line) =>
      line.texts.flatMap((text) => (fold(text.data) === wanted && text.parentElement) || []),
    );
}

function named(name: string, role: string | null, row: string | null): Element {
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
    () =>
      row === null || !withoutAmounts(name)
        ? []
        : matching((text) => loosely(withoutAmounts(text))),
    () => (role ? [] : holdersOfText(lines, fold(name))),
  ];
  const where = row ? ` in the row of ${quote(row)}` : "";
  for (const way of ways) {
    const found = way().filter((element) => !row || isInRow(element, row));
    // A control and its wrapper often share a name.
    const [only, ...others] = found.filter(
      (outer) => !found.slice(0, 50).some((inner) => inner !== outer && outer.contains(inner)),
    );
    // A list's Next is often both above and below it.
    const address = row !== null && only instanceof HTMLAnchorElement && !only.hash && only.href;
    if (others.some((other) => (other as HTMLAnchorElement).href !== address))
      throw new Failure(
        "ambiguous",
        `${others.length + 1} things are named ${quote(name)}${where}.${row === null ? " Give a ref." : ""}`,
      );
    if (only) return only;
  }
  throw new Failure(
    "target_missing",
    `No ${role ?? "control"} is named ${quote(name)}${where}.${row === null ? " Use find or take_snapshot." : ""}`,
  );
}

/** Null for a spot that names nothing. */
export function elementAtSpot({ ref, name, role, row, x, y }: Spot): Element | null {
  if (ref !== null) return elementOf(ref);
  if (name !== null) return named(name, role, row);
  if (x === null || y === null) return null;
  const element = elementAt(x, y);
  if (element && element.localName !== "iframe") return element;
  const why = element
    ? "is in a frame, so use a ref"
    : `is outside the ${innerWidth} by ${innerHeight} screen`;
  throw new Failure("bad_arguments", `The point ${x},${y} ${why}.`);
}
