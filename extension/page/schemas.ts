// A script of its own, injected only to call a page tool: the validator would make every page's
// script half as large again.
import { type Schema, Validator } from "@cfworker/json-schema";

declare global {
  /** Says what is wrong with the input, if anything. */
  var tabwitnessFault: (schema: Schema, input: object) => string | undefined;
}

globalThis.tabwitnessFault = (schema, input) => {
  const fault = new Validator(schema, "2020-12").validate(input).errors.at(-1);
  return fault && `${fault.instanceLocation}: ${fault.error}`;
};
