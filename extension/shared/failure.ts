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
  return {
    code: error instanceof Failure ? error.code : "handler_failed",
    message: error instanceof Error ? error.message : String(error),
  };
}
