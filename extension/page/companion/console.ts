// Passes on the page's console messages and exceptions, which the isolated world cannot see.
import { watch } from "./causes";
import { reports } from "./channel";

const LONGEST = 1000;

function show(value: unknown): string {
  try {
    return typeof value === "object" && !(value instanceof Error)
      ? JSON.stringify(value)
      : String(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

export function log(level: string, ...values: unknown[]): void {
  if (watch.member)
    reports.send({ type: "log", level, text: values.map(show).join(" ").slice(0, LONGEST) });
}

export function installConsole(): void {
  for (const level of ["debug", "log", "info", "warn", "error"] as const) {
    const native = console[level];
    console[level] = (...values) => {
      log(level, ...values);
      native(...values);
    };
  }
  addEventListener("error", ({ message, filename, lineno }) =>
    log("exception", message, `(${filename}:${lineno})`),
  );
  addEventListener("unhandledrejection", ({ reason }) =>
    log("exception", "Unhandled rejection:", reason),
  );
}
