// Runs each action at most once, and remembers what became of it.
import { Failure, problemOf } from "../../shared/failure";
import type {
  Act,
  Finding,
  Gesture,
  Outcome,
  RecallAction,
  Ticket,
  Travel,
} from "../../shared/protocol";
import { focused, within } from "../dom";
import { currentToken, instance } from "../generation";
import { elementOf } from "../refs";
import {
  requireCheckable,
  requireOption,
  selectCustom,
  selectNative,
  setChecked,
} from "./choosing";
import { parseChord, pressKey } from "./keyboard";
import { aimAt, click, focus } from "./pointer";
import { factsOf } from "./resolve";
import { scroll } from "./scrolling";
import { checkAfterwards, stir, watchAction } from "./settle";
import { requireField, type } from "./typing";

type Run = () => void | Promise<void>;

const NEVER_SEEN: Outcome = { ran: false, problem: null, tab: null };
/** Far longer than a ticket lives, so a forgotten id has expired too. */
const MEMORY_MS = 60 * 60_000;

/** The outcome is null while the action runs. */
const seen = new Map<string, { expires: number; outcome: Outcome | null }>();

/** Every check comes before the first event, so a refusal means that nothing was done. */
function prepare(element: Element, gesture: Gesture): Run {
  const { verb, text } = gesture;
  if (verb === "scroll") {
    return () => {
      checkAfterwards(() => null);
      scroll(element, text);
    };
  }
  if (verb === "press") {
    const chord = parseChord(text);
    if (!within(focused(), element)) aimAt(element);
    return () => {
      if (!within(focused(), element)) focus(element);
      pressKey(chord);
    };
  }
  const aim = aimAt(element);
  switch (verb) {
    case "click":
      return () => click(aim);
    case "type": {
      const field = requireField(element, text);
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
  return entry.outcome;
}

export function act(request: Act): Promise<Outcome> {
  return once(request.ticket, () => {
    if (request.instance !== instance || request.token !== currentToken()) {
      throw new Failure("generation_changed", "The page changed just before the action.");
    }
    const element = elementOf(request.ref);
    if (factsOf(element, request.gesture).seal !== request.seal) {
      throw new Failure("generation_changed", "The values changed just before the action.");
    }
    const run = prepare(element, request.gesture);
    watchAction(request.ticket.id, element, request.gesture.confirm);
    return run;
  });
}

export function travel({ ticket, to }: Travel): Promise<Outcome> {
  return once(ticket, () => () => (to === "reload" ? location.reload() : history[to]()));
}

export function recallAction(question: RecallAction): Finding {
  if (question.instance !== instance) return { outcome: null };
  // Saying that it never came bars it, should it still be on its way.
  const entry = seen.get(question.action) ?? { expires: Date.now(), outcome: NEVER_SEEN };
  seen.set(question.action, entry);
  return { outcome: entry.outcome };
}
