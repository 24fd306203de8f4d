// Shows the user a quotation. A CSS highlight changes nothing in the page's own tree.
import type { Highlight as Request } from "../../shared/protocol";
import { wordsOf } from "./render";
import { walk } from "./walk";

const NAME = "tabwitness";
const SHOWN_MS = 20_000;

const bare = (text: string): string => text.replace(/[\s|]/g, "");

const sheet = new CSSStyleSheet();
let timer: number | undefined;

export function highlight({ line: wanted, nth }: Request): void {
  const lines = walk(document.documentElement, { prose: true });
  const { texts = [] } = lines.filter((line) => bare(wordsOf(line)) === bare(wanted))[nth] ?? {};
  const [first, last] = [texts[0], texts.at(-1)];
  if (!first || !last) return;
  const range = new Range();
  range.setStartBefore(first);
  range.setEndAfter(last);
  sheet.replaceSync(`::highlight(${NAME}) { background: #ffe066; color: #000 }`);
  if (!document.adoptedStyleSheets.includes(sheet))
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  CSS.highlights.set(NAME, new Highlight(range));
  first.parentElement?.scrollIntoView({ block: "center", behavior: "instant" });
  clearTimeout(timer);
  timer = setTimeout(() => CSS.highlights.delete(NAME), SHOWN_MS);
}
