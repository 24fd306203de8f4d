import { Failure } from "../../shared/failure";
import type { AwaitText, Perceive, Perception } from "../../shared/protocol";
import { awaitLoad } from "../acting/settle";
import { isShown, quote } from "../dom";
import { pageState } from "../signs";
import { pause } from "../waiting";
import { find, fold } from "./find";
import { renderLine, renderMarkdown, wordsOf } from "./render";
import { type Seen, view } from "./view";
import { walk } from "./walk";

const MOST_ELEMENTS = 500_000;
const MOST_CHARS = 8_000_000;
const NAVIGATION = "nav,[role=navigation],[role=search]";
const SURROUNDINGS = `${NAVIGATION},aside,[role=complementary],[role=banner],[role=contentinfo],:is(header,footer):not(:is(article,section) *)`;

function mainContent(links: boolean): string {
  const root = document.documentElement;
  const read = (from: Element, omit = "") =>
    renderMarkdown(walk(from, { prose: true, omit, chars: MOST_CHARS }), links);
  const [main, second] = [...document.querySelectorAll("main,[role=main]")].filter(isShown);
  return (main && !second ? read(main, NAVIGATION) : read(root, SURROUNDINGS)) || read(root);
}

function wholePage(links: boolean): string {
  return walk(document.documentElement, { chars: MOST_CHARS })
    .map((line) => renderLine(line, { links, longestValue: 20_000 }))
    .filter(Boolean)
    .join("\n");
}

function look(request: Perceive): Seen {
  if (request.mode === "state") return { text: "", left_out: "" };
  const elements = document.all.length;
  if (elements > MOST_ELEMENTS) {
    throw new Failure("limit", `The page has ${elements} elements; the limit is ${MOST_ELEMENTS}.`);
  }
  if (request.mode === "view") return view(request);
  if (request.mode === "find") return find(request.query, request.budget_tokens);
  const text = request.mode === "main" ? mainContent(request.links) : wholePage(request.links);
  if (text.length >= MOST_CHARS) {
    throw new Failure(
      "limit",
      `The page has over ${MOST_CHARS} characters. Use find or take_snapshot.`,
    );
  }
  return { text, left_out: "" };
}

export async function perceive(request: Perceive): Promise<Perception> {
  const loading = await awaitLoad(request.wait_ms);
  // From here on nothing is awaited, so the text and the state are of one generation.
  const { text, left_out } = look(request);
  return { text, left_out: [left_out, loading].filter(Boolean).join("\n"), page: pageState() };
}

export async function awaitText({ text, gone, wait_ms }: AwaitText): Promise<void> {
  const wanted = fold(text);
  const deadline = performance.now() + wait_ms;
  while (fold(walk(document.documentElement).map(wordsOf).join(" ")).includes(wanted) === gone) {
    if (performance.now() > deadline) {
      const what = `${quote(text)} ${gone ? "is still there" : "did not show"}`;
      throw new Failure("observer_stale", `${what} after ${wait_ms / 1000} s.`);
    }
    await pause(50);
  }
}
