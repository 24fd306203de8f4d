// The page's console messages, exceptions and failed requests, since this script arrived.
import { reports } from "./companion/channel";
import { isSecret } from "./controls";
import { clip, tidy } from "./dom";

const MOST_KEPT = 100;
const SERIOUS = /^(error|exception|request)$/;

let entries: { level: string; text: string }[] = [];
let count = 0;

function add(level: string, text: string): void {
  entries = [
    ...entries.slice(1 - MOST_KEPT),
    { level: clip(tidy(level), 12), text: clip(tidy(text), 400) },
  ];
  count++;
}

reports.listen((report) => report.type === "log" && add(String(report.level), String(report.text)));

new PerformanceObserver((list) => {
  for (const { name, responseStatus } of list.getEntries() as PerformanceResourceTiming[]) {
    if (responseStatus >= 400 && !name.endsWith("/favicon.ico"))
      add("request", `${responseStatus} ${name}`);
  }
}).observe({ type: "resource", buffered: true });

/** A page may print what was typed into it. */
function shown(list: typeof entries): string[] {
  const secrets = list.length ? [...document.querySelectorAll("input")].filter(isSecret) : [];
  return list.map(({ level, text }) =>
    secrets.reduce(
      (line, { value }) => (value ? line.replaceAll(value, "••••") : line),
      `${level}: ${text}`,
    ),
  );
}

export const logPosition = (): number => count;

export function errorsSince(position: number): string[] {
  const fresh = count > position ? entries.slice(position - count) : [];
  return shown(fresh.filter(({ level }) => SERIOUS.test(level)));
}

export function wholeLog(): string {
  const dropped = count - entries.length;
  return [
    ...(dropped ? [`(${dropped} earlier entries were dropped)`] : []),
    ...shown(entries),
  ].join("\n");
}
