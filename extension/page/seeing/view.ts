// The view: what is on and near the screen, within a budget, and an account of the rest.
import type { Perceive } from "../../shared/protocol";
import { surfaceOf } from "../acting/typing";
import { describe, isField } from "../controls";
import {
  CONTROL_CHARACTERS,
  clip,
  elementAt,
  focused,
  is,
  isShown,
  lineage,
  quote,
  scanFor,
  tidy,
} from "../dom";
import { mark, nodeOf, placeRef } from "../refs";
import { layoutOf } from "./layout";
import { type Detail, renderLine, tokensIn, wordsOf } from "./render";
import { virtualLists } from "./virtual";
import { coverAt } from "./visibility";
import { boxOf, type Line, walk } from "./walk";

export interface Seen {
  text: string;
  left_out: string;
  layout?: string;
}

const REACH_SCREENS = 3;
const OUTLINE_HEADINGS = 10;
const OUTLINE_TOKENS = 200;
/** Room for a frame's own view, which the host puts in its place. */
const FRAME_TOKENS = 300;
const LAYERS =
  "dialog[open],:popover-open,[role=dialog],[role=alertdialog],[role=alert],[role=listbox],[role=menu]";

/** A dialog can be on the screen while the element that it hangs from is far away. */
function ancestorsOfWhatFloats(): Set<Element> {
  const floating: (Element | null)[] = scanFor(["dialog", "[popover]", "[role]"], LAYERS);
  for (const x of [0.03, 0.5, 0.95]) {
    for (const y of [0.03, 0.5, 0.95]) floating.push(elementAt(x * innerWidth, y * innerHeight));
  }
  return new Set(floating.flatMap(lineage));
}

function coverOf(line: Line): Element | null {
  const element = line.node instanceof Element ? line.node : line.node.parentElement;
  if (line.distance !== 0 || line.kind === "skipped" || !element) return null;
  const surface = surfaceOf(element);
  const box = boxOf(surface === element ? line.node : surface);
  return coverAt(surface, box.x + box.width / 2, box.y + box.height / 2);
}

function fillsScreen(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return is(element, ":modal") || width * height > 0.9 * innerWidth * innerHeight;
}

/** Under a veil, what lies off the screen is covered too, unless it belongs to the dialog. */
function withoutCovered(lines: Line[]): { uncovered: Line[]; veil: Element | undefined } {
  const covers = lines.map(coverOf);
  const veil = [...new Set(covers)].find((cover) => cover && fillsScreen(cover)) ?? undefined;
  const uncovered = lines.filter(
    (line, i) => !covers[i] && (!veil || line.distance === 0 || line.fixed),
  );
  return { uncovered, veil };
}

/** Renders lines in the order given until the budget is spent. */
function fit(lines: Line[], budget: number, detail: Detail): Map<Line, string> {
  const shown = new Map<Line, string>();
  let left = budget;
  for (const line of lines) {
    if (line.kind === "skipped") continue;
    let text = renderLine(line, detail);
    const cost = tokensIn(text) + (line.kind === "frame" ? Math.min(FRAME_TOKENS, left / 2) : 0);
    if (cost > left) {
      if (cost < budget / 2) break;
      // biome-ignore lint/suspicious/noControlCharactersInRegex: never cut a ref's mark in two
      text = text.slice(0, (text.length * left * 0.9) / cost).replace(/\[\u0001\d*$/, "");
      shown.set(line, `${text}… (cut short: read_page has the rest)`);
      break;
    }
    shown.set(line, text);
    left -= cost;
  }
  return shown;
}

function outline(shown: Line[]): string {
  const inView = new Set(
    shown.flatMap((line) => (typeof line.kind === "number" ? lineage(line.node) : [])),
  );
  const finer = [...document.querySelectorAll("h1,h2,h3")].filter(
    (heading) => !inView.has(heading) && isShown(heading),
  );
  const major =
    finer.length > OUTLINE_HEADINGS ? finer.filter(({ localName }) => localName !== "h3") : finer;
  const headings = major.length > 1 ? major : finer;
  const entries: string[] = [];
  for (const heading of headings.slice(0, OUTLINE_HEADINGS)) {
    const words = clip(walk(heading, { prose: true }).map(wordsOf).join(" "), 36);
    if (words) entries.push(`${quote(words)} [${mark(placeRef(heading))}]`);
    if (tokensIn(entries.join()) > OUTLINE_TOKENS - 60) break;
  }
  const more = headings.length > entries.length ? ` +${headings.length - entries.length}` : "";
  return entries.length ? `\nOutline: ${entries.join(" ")}${more}` : "";
}

const cursorAt = (line: Line): string =>
  `take_snapshot cursor=${mark(placeRef(line.node))} goes on`;

function screensLeftOut(): string {
  const screens = (pixels: number) => Math.max(0, Math.round(pixels / innerHeight));
  const below = document.documentElement.scrollHeight - scrollY - innerHeight;
  return `${screens(scrollY)} screens above, ${screens(below)} below`;
}

/** Not in a field, which may hold a card number. */
export const selectedText = (): string =>
  isField(focused())
    ? ""
    : String(getSelection() ?? "")
        .replace(CONTROL_CHARACTERS, "")
        .trim();

function aroundScreen(budget: number, detail: Detail): Seen {
  const keep = ancestorsOfWhatFloats();
  const all = walk(document.documentElement, { reach: REACH_SCREENS * innerHeight, keep });
  const { uncovered: lines, veil } = withoutCovered(all);
  // What comes next is likelier to be wanted than what was passed.
  const remoteness = ({ distance }: Line) => (distance < 0 ? -2 * distance : distance);
  const nearest = lines.toSorted((a, b) => remoteness(a) - remoteness(b));
  const shown = fit(nearest, budget - (window === top ? OUTLINE_TOKENS : 40), detail);
  const text = lines.flatMap((line) => shown.get(line) || []).join("\n");
  const notes = veil ? [`The rest of the page is covered by ${describe(veil)}.`] : [];
  if (
    all.some(({ kind }) => kind === "scroller") &&
    virtualLists(all).some((list) => list !== document.scrollingElement)
  ) {
    notes.push(
      "A list may hold only the rows near its position. Scroll it, or use find or read_page.",
    );
  }
  const selected = tidy(selectedText());
  if (selected) notes.push(`Selected text: ${quote(clip(selected, 100))}`);
  const missing = lines.filter((line) => !shown.has(line));
  if (missing.length) {
    const next = missing.find((line) => line.distance >= 0);
    const headings = window === top ? outline([...shown.keys()]) : "";
    const how = next ? `${cursorAt(next)}; ` : "";
    notes.push(`More: ${screensLeftOut()}. ${how}find and read_page reach all.${headings}`);
  }
  const layout = layoutOf(lines.filter((line) => shown.has(line)));
  return { text, layout, left_out: notes.join("\n") };
}

function onwardFrom(start: Node, budget: number, detail: Detail): Seen {
  const lines = walk(document.documentElement, { start, chars: budget * 12 });
  const shown = fit(lines, budget - 20, detail);
  const next = lines.find((line) => !shown.has(line));
  return {
    text: [...shown.values()].filter(Boolean).join("\n"),
    layout: layoutOf([...shown.keys()]),
    left_out: next ? `More: ${cursorAt(next)}.` : "End of the page.",
  };
}

export function view({ start, budget_tokens, links }: Perceive): Seen {
  const detail = { links, longestValue: 200 };
  return start === null
    ? aroundScreen(budget_tokens, detail)
    : onwardFrom(nodeOf(start), budget_tokens, detail);
}
