// The shape of what was read: which lines belong to one card or row, and the pieces of each line.
// The host keeps it with the receipt, and reads it in policy/layout.py.
import { typedInto } from "../acting/typing";
import { isEditor, isField, isSecret, nameOf, rawValue } from "../controls";
import { parentOf } from "../dom";
import { instance } from "../generation";
import type { Line } from "./walk";

const MOST_LEVELS = 10;
const MOST_SORTED = 300;
const STARTS_A_RUN = /^(h[1-6]|dt)$/;

const clean = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ");

// A list that is scrolled through is laid out in stretches, whose sets must be the same ones.
const parents = new WeakMap<Node, string>();
const kindNumbers = new Map<string, number>();
let lastId = 0;

function numberOf(kind: string): number {
  if (!kindNumbers.has(kind)) kindNumbers.set(kind, kindNumbers.size);
  return kindNumbers.get(kind) ?? 0;
}

/** For each element, the sets of like siblings that it is in, as `set:member`. */
class Paths {
  private readonly own = new Map<Element, string[]>();
  private readonly whole = new Map<Element, string[]>();
  private readonly prefix = window === top ? "" : instance.slice(0, 4);

  constructor(private readonly lines: number) {}

  private id = (): string => this.prefix + (++lastId).toString(36);

  private sort(siblings: Element[]): void {
    const counts = new Map<string, number>();
    const kindsOf = ({ localName, classList }: Element) =>
      // Rows take turns with their classes.
      classList.length && !/^(tr|li|article|h\d|dt)$/.test(localName)
        ? [...classList].map((name) => `${localName}.${name}`)
        : [localName];
    const kinds = siblings.map(kindsOf);
    for (const kind of kinds.flat()) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    // With no element around each item, a heading that repeats is where the next one starts.
    const opener = [...counts].find(([kind, count]) => count > 1 && STARTS_A_RUN.test(kind))?.[0];
    const holder = siblings[0]?.parentNode ?? document;
    const parent = parents.get(holder) ?? this.id();
    parents.set(holder, parent);
    let run: string[] = [];
    for (const [i, sibling] of siblings.entries()) {
      const commonest = kinds[i]?.reduce((a, b) =>
        (counts.get(b) ?? 0) > (counts.get(a) ?? 0) ? b : a,
      );
      if (sibling.localName === opener) run = [`${parent}:${this.id()}`];
      this.own.set(sibling, [...run, `${parent}.${numberOf(commonest ?? "")}:${this.id()}`]);
    }
  }

  /** A view shows a few rows of a huge table, and must not pay for all of them. */
  private siblingsOf(element: Element): Element[] {
    const all = element.parentNode?.children;
    if (!all || all.length <= MOST_SORTED) return [...(all ?? [])];
    const near: Element[] = [];
    for (
      let at: Element | null = element;
      at && near.length < this.lines;
      at = at.nextElementSibling
    )
      near.push(at);
    return near;
  }

  of(element: Element | null): string[] {
    if (!element) return [];
    let path = this.whole.get(element);
    if (!path) {
      const alone = !element.previousElementSibling && !element.nextElementSibling;
      if (!alone && !this.own.has(element)) this.sort(this.siblingsOf(element));
      path = [...this.of(parentOf(element)), ...(this.own.get(element) ?? [])].slice(-MOST_LEVELS);
      this.whole.set(element, path);
    }
    return path;
  }
}

function piece(element: Element | null | undefined, text: string): string {
  const kind = element ? [element.localName, element.classList[0]].filter(Boolean).join(".") : "";
  const link = element?.closest("a[href]");
  const address = link instanceof HTMLAnchorElement ? link.href : "";
  return [kind, text, address].map(clean).join("\u001f");
}

function piecesOf({ parts, sources }: Line): string[] {
  return parts.flatMap((part, i) => {
    const source = sources[i];
    if (typeof part === "string") {
      if (source instanceof Element && part === " | ") return "|";
      return piece(source instanceof Element ? source : source?.parentElement, part);
    }
    const { element, open } = part;
    if (open) return [];
    const name = piece(element, ` ${nameOf(element)} `);
    if (!isField(element) && !isEditor(element)) return name;
    // What we typed ourselves is no witness.
    const value = isSecret(element) || typedInto.has(element) ? null : rawValue(element);
    return value ? [name, piece(element, `${value} `)] : name;
  });
}

export function layoutOf(lines: Line[]): string {
  const paths = new Paths(2 * lines.length + 10);
  return lines
    .filter(({ parts }) => parts.length)
    .map((line) => [paths.of(line.block).join("/"), line.kind, ...piecesOf(line)].join("\t"))
    .join("\n");
}
