// What this browser run has sent. An id is stored before its action goes, and the outcome as
// soon as it is known, in storage that survives a reload of the extension.
import type { Outcome, Ticket } from "../shared/protocol";
import { identity } from "./mirror";

/** Entries are dropped after this long, so an absent one proves nothing about an older ticket. */
export const MEMORY_MS = 60 * 60_000;
const PREFIX = "action:";
const PRUNE_EVERY = 200;

interface Entry {
  run: string;
  expires: number;
  /** Null from the moment it may have been sent until its outcome is known. */
  outcome: Outcome | null;
}

const entries = new Map<string, Entry>();
let notes = 0;

export const entryOf = (id: string): Entry | undefined => entries.get(id);

export async function note(ticket: Ticket, outcome: Outcome | null, durable: boolean) {
  const entry = { run: identity.run, expires: ticket.expires_ms, outcome };
  entries.set(ticket.id, entry);
  if (++notes % PRUNE_EVERY === 0) void prune();
  if (!durable) return;
  // A problem's message may quote the page, and storage holds no page text.
  const problem = outcome?.problem && { ...outcome.problem, message: "It failed on the page." };
  const stored = { ...entry, outcome: outcome && { ...outcome, problem } };
  await chrome.storage.local.set({ [PREFIX + ticket.id]: stored });
}

async function prune(): Promise<void> {
  const old = [...entries]
    .filter(([, { run, expires }]) => run !== identity.run || expires + MEMORY_MS < Date.now())
    .map(([id]) => id);
  for (const id of old) entries.delete(id);
  await chrome.storage.local.remove(old.map((id) => PREFIX + id));
}

export async function loadLedger(): Promise<void> {
  for (const [key, entry] of Object.entries(await chrome.storage.local.get(null))) {
    if (key.startsWith(PREFIX)) entries.set(key.slice(PREFIX.length), entry as Entry);
  }
  await prune();
}
