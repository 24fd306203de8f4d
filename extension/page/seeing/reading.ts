// The whole of a page, or its main content, however long.
import { Failure } from "../../shared/failure";
import { isShown } from "../dom";
import { layoutOf } from "./layout";
import { renderLine, renderMarkdown } from "./render";
import type { Seen } from "./view";
import { scrollThrough, virtualLists } from "./virtual";
import { type Line, type WalkOptions, walk } from "./walk";

const MOST_CHARS = 8_000_000;
/** Past this, the layout is made only when it is asked for, since it would slow every read. */
const MOST_LINES_LAID_OUT = 1500;
const LARGEST_PDF_MIB = 30;
const NAVIGATION = "nav,[role=navigation],[role=search]";
const SURROUNDINGS = `${NAVIGATION},aside,[role=complementary],[role=banner],[role=contentinfo],:is(header,footer):not(:is(article,section) *)`;

async function read(
  root: Element,
  options: WalkOptions,
  asText: (lines: Line[]) => string,
  mostLaidOut = MOST_LINES_LAID_OUT,
): Promise<Seen> {
  const lines = walk(root, { ...options, chars: MOST_CHARS });
  const layouts: string[] = [];
  const render = (some: Line[]) => {
    if (lines.length <= mostLaidOut) layouts.push(layoutOf(some));
    return asText(some);
  };
  const [list] = virtualLists(lines);
  const inList = ({ node }: Line) => list?.contains(node) === true;
  const pieces = [render(list ? lines.slice(0, lines.findIndex(inList)) : lines)];
  let complete = true;
  if (list) {
    const after = render(lines.slice(lines.findLastIndex(inList) + 1));
    complete = await scrollThrough(list, options, (rows) => pieces.push(render(rows)) < 0);
    pieces.push(after);
  }
  const text = pieces.filter(Boolean).join("\n");
  if (text.length >= MOST_CHARS) {
    throw new Failure(
      "limit",
      `The page has over ${MOST_CHARS} characters. Use find or take_snapshot.`,
    );
  }
  return {
    text,
    layout: layouts.join("\n"),
    left_out: complete ? "" : "A list was too long to scroll through to its end.",
  };
}

export async function mainContent(links: boolean): Promise<Seen> {
  const root = document.documentElement;
  const prose = (from: Element, omit: string) =>
    read(from, { prose: true, omit }, (lines) => renderMarkdown(lines, links));
  const [main, second] = [...document.querySelectorAll("main,[role=main]")].filter(isShown);
  const seen = await (main && !second ? prose(main, NAVIGATION) : prose(root, SURROUNDINGS));
  return seen.text ? seen : prose(root, "");
}

/** All the words, for checking values against. */
export const wholeLayout = (): Promise<Seen> =>
  read(
    document.documentElement,
    { prose: true },
    (lines) => renderMarkdown(lines, false),
    Infinity,
  );

export function wholePage(links: boolean): Promise<Seen> {
  const render = (lines: Line[]) =>
    lines.flatMap((line) => renderLine(line, { links, longestValue: 20_000 }) || []).join("\n");
  return read(document.documentElement, {}, render);
}

let pdf: string | undefined;

/** The viewer keeps its copy to itself, so it is fetched once more, from the cache if it is there. */
export async function pdfContent(): Promise<string> {
  if (pdf) return pdf;
  const response = await fetch(location.href, { cache: "force-cache", redirect: "error" });
  if (!response.ok)
    throw new Failure("load_failed", `The PDF could not be fetched again (${response.status}).`);
  const tooLarge = (size: number) => size > LARGEST_PDF_MIB * 2 ** 20;
  const blob = tooLarge(Number(response.headers.get("content-length")))
    ? null
    : await response.blob();
  if (!blob || tooLarge(blob.size))
    throw new Failure("limit", `The PDF is over ${LARGEST_PDF_MIB} MiB.`);
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  await new Promise((resolve) => reader.addEventListener("loadend", resolve));
  pdf = String(reader.result).replace(/.*?,/, "");
  return pdf;
}
