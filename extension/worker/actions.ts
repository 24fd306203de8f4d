// Sends each action at most once, and afterwards says what became of it.
import { Failure, problemOf } from "../shared/failure";
import type { Finding, Outcome, Perform, Recall } from "../shared/protocol";
import { type Prepared, prepare } from "./deeds";
import { sleep } from "./editing";
import { entryOf, MEMORY_MS, note } from "./ledger";
import { identity } from "./mirror";
import { reconnectedPage, send } from "./pages";
import { findMember, gate, sessions } from "./state";

const RECALL_MS = 3000;
const NEVER_SENT: Outcome = { ran: false, problem: null, tab: null };
const UNKNOWN: Finding = { outcome: null };

const departures = new Map<string, Promise<unknown>>();
const underWay = new Map<string, Promise<unknown>>();

const isDurable = (session: string): boolean => !sessions.get(session)?.declared.incognito;

function dispatch({ session, ticket, deed }: Perform, prepared: Prepared): Promise<Outcome> {
  if (Date.now() > ticket.expires_ms) {
    throw new Failure("observer_stale", "The action waited too long to be sent.");
  }
  if (deed.kind !== "open_tab" && gate(session, deed.tab).touched) {
    throw new Failure("generation_changed", "The user has just begun to use the tab.");
  }
  return prepared();
}

async function depart(command: Perform): Promise<{ sent: Promise<Outcome> }> {
  try {
    const prepared = await prepare(command);
    await note(command.ticket, null, isDurable(command.session));
    return { sent: dispatch(command, prepared) };
  } catch (error) {
    return { sent: Promise.resolve({ ...NEVER_SENT, problem: problemOf(error) }) };
  } finally {
    departures.delete(command.ticket.id);
  }
}

async function performOnce(command: Perform): Promise<Outcome> {
  const { session, ticket } = command;
  const departing = depart(command);
  departures.set(ticket.id, departing);
  const outcome = await (await departing).sent;
  // Not awaited: Chrome has the write before the reply, and the page remembers the outcome too.
  void note(ticket, outcome, isDurable(session));
  return outcome;
}

export function perform(command: Perform): Promise<Outcome> {
  const { id } = command.ticket;
  if (entryOf(id) || underWay.has(id)) {
    throw new Failure("unknown", "The browser has seen this action before.");
  }
  const performing = performOnce(command).finally(() => underWay.delete(id));
  underWay.set(id, performing);
  return performing;
}

/** Resolves when the action has been sent or given up, so that a request can follow it. */
export const departure = (action: string): Promise<unknown> | undefined => departures.get(action);

export async function recall(command: Recall): Promise<Finding> {
  const { session, ticket, instance } = command;
  if (command.browser_run !== identity.run) return UNKNOWN;
  await Promise.race([underWay.get(ticket.id)?.catch(() => {}), sleep(RECALL_MS)]);
  const entry = entryOf(ticket.id);
  if (entry?.outcome) return { outcome: entry.outcome };
  if (underWay.has(ticket.id)) return UNKNOWN;
  if (!entry) {
    // An incognito session's entries do not outlive the worker.
    const forgotten = Date.now() > ticket.expires_ms + MEMORY_MS || !isDurable(session);
    if (forgotten) return UNKNOWN;
    await note(ticket, NEVER_SENT, true);
    return { outcome: NEVER_SENT };
  }
  const member = findMember(session, command.tab);
  const page = member && instance && (await reconnectedPage(member.tabId, command.frame));
  if (!page || !findMember(session, command.tab)) return UNKNOWN;
  const question = { op: "recall_action", action: ticket.id, instance } as const;
  const finding = await send(page, question, RECALL_MS).catch(() => UNKNOWN);
  if (finding.outcome) await note(ticket, finding.outcome, isDurable(session));
  return finding;
}
