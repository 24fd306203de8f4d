// Requests that the companion missed, because the page took its own `fetch` before we came or
// hides from it. This world sees them only once they finish, and without their method.

const MOST_REMEMBERED = 50;

interface Span {
  action: string;
  from: number;
  to: number;
  reported: Set<string>;
  strayed: boolean;
}

const spans: Span[] = [];
const betweenActions = new Map<string, number>();

function consider(entries: PerformanceEntryList): void {
  for (const { name, startTime, initiatorType } of entries as PerformanceResourceTiming[]) {
    if (initiatorType !== "fetch" && initiatorType !== "xmlhttprequest") continue;
    const span = spans.findLast(({ from, to }) => from <= startTime && startTime <= to);
    const path = name.replace(/[?#].*/, "");
    // An address that the page keeps calling by itself is a poll.
    const times = betweenActions.get(path) ?? 0;
    if (!span && betweenActions.size < 500) betweenActions.set(path, times + 1);
    if (span && !span.reported.has(name) && times < 2) span.strayed = true;
  }
}

const observer = new PerformanceObserver((list) => consider(list.getEntries()));
observer.observe({ type: "resource", buffered: true });

export function openSpan(action: string): void {
  closeSpan();
  const to = Number.POSITIVE_INFINITY;
  spans.push({ action, from: performance.now(), to, reported: new Set(), strayed: false });
  if (spans.length > MOST_REMEMBERED) spans.shift();
}

export function closeSpan(): void {
  const span = spans.at(-1);
  if (span) span.to = Math.min(span.to, performance.now());
}

export function noteReported(url: string): void {
  spans.at(-1)?.reported.add(url.replace(/#.*/, ""));
}

/** The actions during which such a request began. */
export function strayedActions(): string[] {
  consider(observer.takeRecords());
  return spans.filter((span) => span.strayed).map((span) => span.action);
}
