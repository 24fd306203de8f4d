// Runs each action at most once, and remembers what became of it.
import { Failure, problemOf } from "../../shared/failure";
import type {
  Act,
  Finding,
  Gesture,
  Outcome,
  RecallAction,
  Spot,
  Ticket,
  Travel,
} from "../../shared/protocol";
import { inputBehind, keepSecret } from "../controls";
import { focused, within } from "../dom";
import { nextFrame } from "../drawing";
import { currentToken, instance } from "../generation";
import { elementOf } from "../refs";
import { until, wake } from "../waiting";
import { runTool, toolFor } from "../webmcp";
import {
  isCustomSlider,
  prepareSlide,
  requireCheckable,
  requireOption,
  selectCustom,
  selectNative,
  setChecked,
} from "./choosing";
import { drag, dropPoint, fileInputOf, prepareUpload } from "./dragging";
import { copyHoverRules } from "./hovering";
import { parseChord, pressKey } from "./keyboard";
import { type Aim, aimAt, click, doubleClick, focus, moveTo, rightClick } from "./pointer";
import { factsOf, toolFacts } from "./resolve";
import { scroll } from "./scrolling";
import { awaitResult, checkAfterwards, stir, watchAction } from "./settle";
import { elementAtSpot } from "./spots";
import { fieldIn, requireField, surfaceOf, type } from "./typing";

type Run = () => void | Promise<void>;

const NEVER_SEEN: Outcome = { ran: false, problem: null, tab: null };
/** Far longer than a ticket lives, so a forgotten id has expired too. */
const MEMORY_MS = 60 * 60_000;

/** The outcome is null while the action runs. */
const seen = new Map<string, { expires: number; outcome: Outcome | null }>();

/** An editor's real input is often a speck inside it, and people click the editor. */
function aimFor(element: Element, { verb, at }: Gesture): Aim {
  if (at.x !== null && at.y !== null) return { target: element, clientX: at.x, clientY: at.y };
  return aimAt(verb === "type" ? surfaceOf(fieldIn(element) ?? element) : element);
}

function prepareDrag(aim: Aim, to: Spot | null): Run {
  const point = to && to.x !== null && to.y !== null ? { clientX: to.x, clientY: to.y } : null;
  const onto = to && !point ? elementAtSpot(to) : null;
  return () => drag(aim, () => point ?? dropPoint(aim, onto ?? aim.target));
}

/** Every check comes before the first event, so a refusal means that nothing was done. */
function prepare(element: Element, { gesture, files, conceal }: Act): Run {
  const { verb, text } = gesture;
  if (verb === "page_tool") {
    const input = JSON.parse(text);
    const tool = toolFor(gesture.at.name, input);
    return () => awaitResult(runTool(tool, input));
  }
  if (verb === "scroll") {
    return () => {
      checkAfterwards(() => null);
      scroll(element, text);
      // A feed learns that its end is in sight only with the next frame.
      return nextFrame();
    };
  }
  if (verb === "press") {
    const chord = parseChord(text);
    if (!within(focused(), element)) aimAt(surfaceOf(element));
    return () => {
      if (!within(focused(), element)) focus(element);
      pressKey(chord);
    };
  }
  const aim = aimFor(element, gesture);
  switch (verb) {
    case "click":
      if (fileInputOf(element) === (inputBehind(element) ?? element)) {
        throw new Failure(
          "rejected",
          "Chrome opens its file picker only for a person. Use upload.",
        );
      }
      return () => click(aim);
    case "double_click":
      return () => doubleClick(aim);
    case "right_click":
      return () => rightClick(aim);
    case "hover":
      return () => copyHoverRules(element).then(() => moveTo(aim));
    case "drag":
      return prepareDrag(aim, gesture.to);
    case "upload":
      return prepareUpload(aim, element, files);
    case "type": {
      if (isCustomSlider(element)) return prepareSlide(element, text);
      const field = requireField(element, text);
      if (conceal) keepSecret(field);
      return () => type(aim, field, gesture);
    }
    case "select": {
      if (!(element instanceof HTMLSelectElement)) return () => selectCustom(aim, element, text);
      const option = requireOption(element, text);
      return () => selectNative(element, option);
    }
    case "check":
    case "uncheck":
      requireCheckable(element);
      return () => setChecked(aim, element, verb === "check");
  }
}

async function once(ticket: Ticket, prepared: () => Run): Promise<Outcome> {
  if (seen.has(ticket.id)) throw new Failure("unknown", "The page has seen this action before.");
  for (const [id, { expires }] of seen) {
    if (expires + MEMORY_MS > Date.now()) break;
    seen.delete(id);
  }
  const entry = { expires: ticket.expires_ms, outcome: null as Outcome | null };
  seen.set(ticket.id, entry);
  let ran = false;
  try {
    if (Date.now() > ticket.expires_ms) {
      throw new Failure("observer_stale", "The action reached the page too late.");
    }
    const run = prepared();
    ran = true;
    await run();
    stir();
    entry.outcome = { ran, problem: null, tab: null };
  } catch (error) {
    entry.outcome = { ran, problem: problemOf(error), tab: null };
  }
  wake();
  return entry.outcome;
}

export function act(request: Act): Promise<Outcome> {
  return once(request.ticket, () => {
    if (request.instance !== instance || request.token !== currentToken()) {
      throw new Failure("generation_changed", "The page changed just before the action.");
    }
    const element = elementOf(request.ref);
    const { gesture } = request;
    const facts = gesture.verb === "page_tool" ? toolFacts(gesture) : factsOf(element, gesture);
    if (facts.seal !== request.seal) {
      throw new Failure("generation_changed", "The values changed just before the action.");
    }
    const run = prepare(element, request);
    watchAction(request.ticket.id, element, request.gesture.confirm);
    return run;
  });
}

export function travel({ ticket, to }: Travel): Promise<Outcome> {
  return once(ticket, () => () => (to === "reload" ? location.reload() : history[to]()));
}

export async function requireDone(action: string): Promise<void> {
  const entry = seen.get(action);
  const outcome = entry && (await until(() => entry.outcome, Number.POSITIVE_INFINITY));
  if (!outcome?.ran || outcome.problem) throw new Failure("rejected", "The action was not done.");
}

export function recallAction(question: RecallAction): Finding {
  if (question.instance !== instance) return { outcome: null };
  // Saying that it never came bars it, should it still be on its way.
  const entry = seen.get(question.action) ?? { expires: Date.now(), outcome: NEVER_SEEN };
  seen.set(question.action, entry);
  return { outcome: entry.outcome };
}
