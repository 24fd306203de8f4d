import type { Problem } from "./protocol";

export class Failure extends Error {
  constructor(
    readonly code: Problem["code"],
    message: string,
  ) {
    super(message);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof RangeError && /call stack/.test(error.message)) {
    return { code: "limit", message: "The page is nested too deeply to read." };
  }
  return {
    code: error instanceof Failure ? error.code : "handler_failed",
    message: error instanceof Error ? error.message : String(error),
  };
}
