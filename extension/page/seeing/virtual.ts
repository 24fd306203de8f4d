// A virtual list holds only the rows on the screen. To read the rest, scroll through it.
import { moveScroller } from "../acting/scrolling";
import { nextTask, until } from "../waiting";
import { wordsOf } from "./render";
import { boxOf, type Line, type WalkOptions, walk } from "./walk";

const MOST_MS = 15_000;
const RENDERS_MS = 250;

/** Most of its height is empty. */
function isVirtual(scroller: Element, lines: Line[]): boolean {
  if (scroller.scrollHeight < 3 * scroller.clientHeight) return false;
  const inside = lines.filter(
    ({ node, fixed }) =>
      node !== scroller &&
      scroller.contains(node) &&
      (!fixed || scroller !== document.scrollingElement),
  );
  const [first, last] = [inside[0], inside.at(-1)];
  if (!first || !last || inside.some(({ kind }) => kind === "skipped")) return false;
  return (
    inside.length < scroller.scrollHeight / 150 &&
    boxOf(last.node).bottom - boxOf(first.node).top < scroller.scrollHeight / 2
  );
}

export function virtualLists(lines: Line[]): Element[] {
  const scrollers = lines
    .filter(({ kind }) => kind === "scroller")
    .map(({ node }) => node as Element);
  return [...scrollers, document.scrollingElement ?? document.documentElement].filter((each) =>
    isVirtual(each, lines),
  );
}

/**
 * Gives `visit` each stretch of new lines while they are in the page. If it returns true, the list
 * stays there; otherwise it is put back. Returns false if the time ran out first.
 */
export async function scrollThrough(
  scroller: Element,
  options: WalkOptions,
  visit: (lines: Line[]) => boolean,
): Promise<boolean> {
  const [start, deadline] = [scroller.scrollTop, performance.now() + MOST_MS];
  const origin = () =>
    (scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top) -
    scroller.scrollTop;
  const seen = new Set<string>();
  // Two rows may say the same, so a line is known by its place as well.
  const key = (line: Line) =>
    `${Math.round((boxOf(line.node).top - origin()) / 4)} ${wordsOf(line)}`;
  const goTo = async (top: number) => {
    const [before, from] = [scroller.textContent, scroller.scrollTop];
    moveScroller(scroller, top);
    await nextTask();
    return scroller.scrollTop === from || until(() => scroller.textContent !== before, RENDERS_MS);
  };
  let [complete, misses] = [false, 0];
  for (let top = 0; performance.now() < deadline && !complete; top += scroller.clientHeight) {
    misses = (await goTo(top)) ? 0 : misses + 1;
    const fresh = walk(scroller, options).filter(
      (line) => line.kind !== "scroller" && !seen.has(key(line)),
    );
    for (const line of fresh) seen.add(key(line));
    if (visit(fresh)) return true;
    // A list that stops changing was only a tall empty box.
    complete = misses > 2 || top + scroller.clientHeight >= scroller.scrollHeight;
  }
  await goTo(start);
  return complete;
}
