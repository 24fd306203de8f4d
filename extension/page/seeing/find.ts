// Finds text anywhere in the page, and shows each match where it stands.
import { clip, quote, tidy } from "../dom";
import { mark, placeRef } from "../refs";
import { renderLine, tokensIn, wordsOf } from "./render";
import type { Seen } from "./view";
import { scrollThrough, virtualLists } from "./virtual";
import { type Line, walk } from "./walk";

const LONGEST_LINE = 400;
/** A label or a term is shorter than this, and what it stands for is on the next line. */
const LABEL_CHARS = 80;

export const fold = (text: string): string =>
  tidy(text).toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’]/g, "'");

function excerpt(text: string, word: string): string {
  if (text.length <= LONGEST_LINE) return text;
  const from = Math.max(0, text.toLowerCase().indexOf(word) - LONGEST_LINE / 3);
  const start = from === 0 ? 0 : text.indexOf(" ", from) + 1;
  const end = text.indexOf(" ", start + LONGEST_LINE);
  return `${start ? "…" : ""}${end < 0 ? text.slice(start) : `${text.slice(start, end)}…`}`;
}

function matching(folded: string[], phrase: string): number[] {
  const where = (test: (text: string) => boolean) =>
    folded.flatMap((text, i) => (test(text) ? i : []));
  const exact = where((text) => text.includes(phrase));
  const words = phrase.split(" ");
  return exact.length ? exact : where((text) => words.every((word) => text.includes(word)));
}

/** Headings and lines that are little more than the phrase come before passing mentions. */
function rank(line: Line, text: string, phrase: string): number {
  if (typeof line.kind === "number") return 0;
  return text.startsWith(phrase) || text.length < phrase.length + LABEL_CHARS ? 1 : 2;
}

const foldLines = (lines: Line[]): string[] => lines.map((line) => fold(wordsOf(line)));

/** Scrolls a virtual list to the phrase, if it is nowhere else, so that its row can be used. */
export async function find(query: string, budget: number): Promise<Seen> {
  const phrase = fold(query);
  const lines = walk(document.documentElement);
  const folded = foldLines(lines);
  const has = (texts: string[]) => texts.some((text) => text.includes(phrase));
  const lists = has(folded) ? [] : virtualLists(lines);
  if (!lists.length) return matches(lines, folded, phrase, budget);
  let [found, complete] = [false, true];
  for (const list of lists) {
    if (found) break;
    const searched = await scrollThrough(list, {}, (rows) => {
      found = has(foldLines(rows));
      return found;
    });
    complete &&= searched;
  }
  const after = walk(document.documentElement);
  const seen = matches(after, foldLines(after), phrase, budget);
  const note = found
    ? "A list was scrolled to its first match; there may be more."
    : "A list was too long to search to its end.";
  return found || !complete ? { ...seen, left_out: note } : seen;
}

function matches(lines: Line[], folded: string[], phrase: string, budget: number): Seen {
  const ranked = matching(folded, phrase)
    .map((i) => ({ i, rank: rank(lines[i] as Line, folded[i] ?? "", phrase) }))
    .sort((a, b) => a.rank - b.rank);
  const word = phrase.split(" ")[0] ?? "";
  const show = (line: Line, links: boolean) =>
    excerpt(renderLine(line, { links, longestValue: 200 }), word);

  const shown: { i: number; text: string }[] = [];
  let left = budget - 100;
  for (const { i } of ranked) {
    const [line, next] = [lines[i] as Line, lines[i + 1]];
    const isLabel = (folded[i] ?? "").length < LABEL_CHARS;
    let text = `${mark(placeRef(line.node))}: ${show(line, isLabel || line.kind === "row")}`;
    const explains = next && next.kind !== "frame" && line.kind !== "row" && line.kind !== "item";
    if (isLabel && explains && !folded[i + 1]?.includes(phrase)) text += `\n  ${show(next, false)}`;
    left -= tokensIn(text) + 8;
    if (left < 0 && shown.length) break;
    shown.push({ i, text });
  }

  const out: string[] = [];
  let section: Line | undefined;
  for (const { i, text } of shown.sort((a, b) => a.i - b.i)) {
    const heading = lines.findLast((line, at) => at <= i && typeof line.kind === "number");
    if (heading && heading !== section && heading !== lines[i]) {
      out.push(`under ${quote(clip(wordsOf(heading), 60))}`);
    }
    section = heading;
    out.push(text);
  }
  const frames = lines.filter((line) => line.kind === "frame").map((line) => show(line, false));
  const hidden = ranked.length - shown.length;
  return {
    text: [...out, ...frames].join("\n"),
    left_out: hidden ? `${hidden} more matches. Use more exact words.` : "",
  };
}
