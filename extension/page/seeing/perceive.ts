import { Failure } from "../../shared/failure";
import type { AwaitText, Perceive, Perception } from "../../shared/protocol";
import { awaitLoad } from "../acting/settle";
import { learnListeners } from "../controls";
import { quote } from "../dom";
import { currentToken } from "../generation";
import { wholeLog } from "../log";
import { pulse } from "../port";
import { pageState } from "../signs";
import { pause } from "../waiting";
import { listTools, refreshTools } from "../webmcp";
import { boxes } from "./boxes";
import { find, fold } from "./find";
import { mainContent, pdfContent, wholeLayout, wholePage } from "./reading";
import { tokensIn, wordsOf } from "./render";
import { type Seen, selectedText, view } from "./view";
import { walk } from "./walk";

const MOST_ELEMENTS = 500_000;
/** A generous allowance for walking, during which the page cannot answer. */
const MS_PER_ELEMENT = 0.1;
const NEEDS_SHOWING =
  "It may draw only when its tab is visible: screenshot asks the user to show it.";

async function viewWithTools(request: Perceive): Promise<Seen> {
  await refreshTools();
  const tools = request.start === null ? listTools() : [];
  const seen = view({ ...request, budget_tokens: request.budget_tokens - tokensIn(tools.join()) });
  const blank = !seen.text && document.hidden && window === top;
  return {
    text: [seen.text, ...tools].join("\n").trim(),
    layout: seen.layout,
    left_out: blank ? `The page shows nothing. ${NEEDS_SHOWING}` : seen.left_out,
  };
}

function look(request: Perceive): Seen | Promise<Seen> {
  const elements = document.all.length;
  if (!elements) return { text: "", left_out: "" };
  if (elements > MOST_ELEMENTS) {
    throw new Failure("limit", `The page has ${elements} elements; the limit is ${MOST_ELEMENTS}.`);
  }
  if (elements > 10_000) pulse(elements * MS_PER_ELEMENT);
  learnListeners();
  switch (request.mode) {
    case "view":
      return viewWithTools(request);
    case "find":
      return find(request.query, request.budget_tokens);
    case "main":
      return mainContent(request.links);
    case "selection":
      return { text: selectedText(), left_out: "" };
    case "layout":
      return wholeLayout();
    case "whole":
      return wholePage(request.links);
    default:
      return { text: request.mode === "log" ? wholeLog() : boxes(), left_out: "" };
  }
}

export async function perceive(request: Perceive): Promise<Perception> {
  const notes = request.wait_ms ? await awaitLoad(request.wait_ms) : "";
  if (request.mode === "state")
    return { text: "", layout: "", left_out: notes, pdf: null, page: pageState() };
  const token = currentToken();
  const isPdf =
    document.contentType === "application/pdf" && !/^(log|boxes|selection)$/.test(request.mode);
  const pdf = isPdf ? await pdfContent() : null;
  const {
    text,
    left_out,
    layout = "",
  }: Seen = isPdf ? { text: "", left_out: "" } : await look(request);
  const page = pageState();
  if (page.token !== token)
    throw new Failure("generation_changed", "The page changed as it was read.");
  return { text, layout, left_out: [left_out, notes].filter(Boolean).join("\n"), pdf, page };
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
