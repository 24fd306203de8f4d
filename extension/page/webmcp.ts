// The tools that a page offers. https://webmachinelearning.github.io/webmcp/
import type { Schema } from "@cfworker/json-schema";
import { Failure } from "../shared/failure";
import { clip, quote, tidy } from "./dom";

export interface PageTool {
  name: string;
  description: string;
  inputSchema?: Schema;
  annotations?: { readOnlyHint?: boolean };
  window: Window;
}

interface ModelContext {
  getTools(): Promise<PageTool[]>;
  executeTool(tool: PageTool, input: object): Promise<string | null>;
}

const MOST_LISTED_CHARS = 1200;
const LONGEST_RESULT = 12_000;

const context = (): ModelContext | undefined =>
  (document as { modelContext?: ModelContext }).modelContext;

let known: PageTool[] = [];

/** Call it before anything below. A frame's tools are its own script's to list, under its own policy. */
export async function refreshTools(): Promise<void> {
  known = (
    (await context()
      ?.getTools()
      .catch(() => [])) ?? []
  ).filter((tool) => tool.window === window);
}

export function listTools(): string[] {
  let room = MOST_LISTED_CHARS;
  return known.slice(0, 20).map(({ name, description, inputSchema, annotations }) => {
    const head = `page_tool ${quote(clip(tidy(name), 60))}${annotations?.readOnlyHint ? " read-only" : ""}`;
    const line = `${head} ${quote(clip(tidy(description), 150))} ${clip(tidy(JSON.stringify(inputSchema ?? {})), 400)}`;
    room -= line.length;
    return room > 0 ? line : head;
  });
}

/** Chrome itself does not check the arguments. */
export function toolFor(name: string | null, input: object): PageTool {
  const tool = known.find((each) => each.name === name);
  if (!tool) {
    const offered = known.map((each) => quote(clip(each.name, 60))).join(", ") || "none";
    throw new Failure(
      "target_missing",
      `The page has no tool ${quote(name ?? "")}. It has: ${offered}.`,
    );
  }
  const fault = tabwitnessFault(tool.inputSchema ?? {}, input);
  if (!fault) return tool;
  const schema = clip(JSON.stringify(tool.inputSchema), 1500);
  throw new Failure("bad_arguments", `${fault} The tool takes ${schema}`);
}

export const formOfTool = ({ name }: PageTool): HTMLFormElement | null =>
  document.querySelector(`form[toolname="${CSS.escape(name)}"]`);

function textOf(result: string | null): string {
  try {
    const { content } = JSON.parse(result ?? "");
    return content.map((part: { text?: string }) => part.text ?? "").join("\n");
  } catch {
    return result ?? "";
  }
}

export async function runTool(tool: PageTool, input: object): Promise<string> {
  const running = context()?.executeTool(tool, input) ?? Promise.resolve(null);
  // Such a form waits for its button, and the call with it.
  if (formOfTool(tool)?.hasAttribute("toolautosubmit") === false) {
    running.catch(() => {});
    return "The tool filled in its form, which is not sent until its button is clicked.";
  }
  return clip(textOf(await running), LONGEST_RESULT);
}
