// Tells the work that an action set off from the page's own background work.
//
// JavaScript has no async context, so we go by time: for a few tasks after the action, and after
// each piece of its work ends, whatever starts is the action's. That window is about a
// millisecond, which tickers and polls rarely hit.
import { reports, type WatchState } from "./channel";

const WINDOW_TASKS = 3;

export const watch: WatchState = { member: false, on: false, loading: false, confirm: false };
/** How many pieces of work lie between the action and what is running now. */
export let depth = 0;

const pending = new Map<object, "busy" | "later">();
const tasks = new MessageChannel();
let tasksLeft = 0;
let foreign = false;
let told: { busy: boolean; later: boolean } | null = null;

/** Every event of an action stirs, so the page script hears only of a difference. */
function report(): void {
  const kinds = new Set(pending.values());
  const [busy, later] = [tasksLeft > 0 || kinds.has("busy"), kinds.has("later")];
  if (told?.busy === busy && told.later === later) return;
  told = { busy, later };
  reports.send({ type: "load", busy, later });
}

tasks.port1.onmessage = () => {
  if (--tasksLeft > 0) tasks.port2.postMessage(null);
  else report();
};

export function stir(newDepth = depth): void {
  if (!watch.on) return;
  depth = newDepth;
  const idle = tasksLeft === 0;
  tasksLeft = WINDOW_TASKS;
  if (idle) tasks.port2.postMessage(null);
  report();
}

export function isCaused(): boolean {
  const whileLoading = watch.loading && document.readyState !== "complete";
  return watch.on && !foreign && (tasksLeft > 0 || whileLoading);
}

/** Holds up the reply until the function that it returns is called. */
export function track(kind: "busy" | "later" = "busy"): () => void {
  const work = {};
  const next = depth + 1;
  pending.set(work, kind);
  report();
  return () => {
    if (pending.delete(work)) stir(next);
  };
}

/** Runs a callback that is known not to be the action's, even inside the window. */
export function asForeign(callback: () => void): void {
  const before = foreign;
  foreign = true;
  try {
    callback();
  } finally {
    foreign = before;
  }
}

export function setWatch(next: WatchState): void {
  Object.assign(watch, next);
  pending.clear();
  told = null;
  stir(0);
}
