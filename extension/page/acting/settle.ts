// Waits for what an action or a page load set off, and no longer.
import type { Dialog, Effects, Traffic } from "../../shared/protocol";
import { orders, reports } from "../companion/channel";
import { clip, quote, tidy } from "../dom";
import { nextTask, pause, until, wake } from "../waiting";
import { ChangeLog } from "./changes";
import { closeSpan, noteReported, openSpan } from "./strays";

/** For work that the companion cannot follow, when an action has shown nothing yet. */
const GRACE_MS = 120;
const LOAD_EVENT_MS = 1000;
const LOAD_WORK_MS = 2500;
const SHORT_ANIMATION_MS = 1000;
/** The page gets its dialogs back even if the host never asks what happened. */
const WATCH_MS = 15_000;
const MOST_REPORTS = 50;

/** Says what is wrong with the control's value once the page has had its say, if anything. */
export type Check = () => string | null;

class Watch {
  readonly traffic = new Map<number, Traffic>();
  readonly dialogs: Dialog[] = [];
  readonly newTabs: string[] = [];
  busy = false;
  later = false;
  leaving = false;
  changes: ChangeLog | null = null;
  check: Check | null = null;
  private readonly timer = setTimeout(stopWatching, WATCH_MS);

  stop(): void {
    clearTimeout(this.timer);
    this.changes?.stop();
  }

  get showedSomething(): boolean {
    const told = this.dialogs.length + this.newTabs.length + this.traffic.size > 0;
    return told || this.leaving || this.check !== null || this.changes?.mutated === true;
  }
}

let watch: Watch | null = null;
let loadAwaited = false;

export function stopWatching(): void {
  watch?.stop();
  watch = null;
  closeSpan();
  orders.send({ type: "rest" });
}

function startWatching(loading: boolean, confirm: boolean): Watch {
  stopWatching();
  watch = new Watch();
  orders.send({ type: "watch", loading, confirm });
  return watch;
}

export function watchLoad(): void {
  startWatching(true, false);
}

export function watchAction(action: string, target: Element, confirm: boolean): void {
  loadAwaited = true;
  // Rendering can lead to more work, but a page that never stops changing must not hold us.
  let stirs = 5;
  startWatching(false, confirm).changes = new ChangeLog(target, () => {
    if (stirs-- > 0) stir();
  });
  openSpan(action);
}

/** Tells the companion that what starts now is the action's doing. */
export const stir = (): void => orders.send({ type: "stir" });

export function checkAfterwards(check: Check): void {
  if (watch) watch.check = check;
}

export function noteLeaving(): void {
  if (watch) watch.leaving = true;
  wake();
}

/** Returns whether the host will be told, and so will open it. */
export function noteNewTab(url: string): boolean {
  if (!watch?.changes) return false;
  if (watch.newTabs.length < 3) watch.newTabs.push(url);
  return true;
}

reports.listen((report) => {
  if (!watch) return;
  if (report.type === "load") {
    watch.busy = report.busy === true;
    watch.later = report.later === true;
    if (!watch.busy) wake();
  } else if (report.type === "open") noteNewTab(String(report.url));
  else if (report.type === "dialog" && watch.dialogs.length < MOST_REPORTS) {
    watch.dialogs.push({ ...report.dialog, text: clip(tidy(report.dialog.text), 500) });
  } else if (report.type === "request") {
    noteReported(report.url);
    const room = watch.traffic.has(report.id) || watch.traffic.size < MOST_REPORTS;
    if (report.traffic && room) watch.traffic.set(report.id, report.traffic);
  }
});

/** A dialog that is still sliding in is not yet where it will be. Returns whether there was one. */
function finishAnimations(): boolean {
  const short = document.getAnimations().filter((animation) => {
    const end = Number(animation.effect?.getComputedTiming().endTime);
    return (
      animation.playState === "running" && animation.playbackRate !== 0 && end <= SHORT_ANIMATION_MS
    );
  });
  for (const animation of short) animation.finish();
  return short.length > 0;
}

export async function settle(waitMs: number): Promise<Effects> {
  const current = watch ?? startWatching(false, false);
  const deadline = performance.now() + waitMs;
  const left = () => deadline - performance.now();
  const quiet = () =>
    current.leaving || (!current.busy && (!current.later || current.showedSomething));
  await nextTask();
  await until(quiet, left());
  if (!current.showedSomething) {
    const shown = () => {
      stir();
      return current.showedSomething;
    };
    await until(shown, Math.min(GRACE_MS, left()));
    await until(quiet, left());
  }
  // The worker follows only the top frame's navigations, so a child frame answers by going away.
  if (current.leaving && window !== top) await pause(left());
  if (!current.leaving && finishAnimations()) {
    stir();
    await until(quiet, left());
  }
  const effects = {
    leaving: current.leaving,
    busy: current.busy && !current.leaving,
    rejected: current.leaving ? null : (current.check?.() ?? null),
    traffic: [...current.traffic.values()],
    dialogs: current.dialogs,
    new_tabs: current.newTabs,
    changes: current.changes?.summary() ?? null,
  };
  stopWatching();
  return effects;
}

/** Waits for the document, and the first time also for the work that loading started. */
export async function awaitLoad(waitMs: number): Promise<string> {
  await until(() => document.readyState !== "loading", waitMs);
  const current = watch;
  if (current && !loadAwaited) {
    await until(() => document.readyState === "complete", Math.min(waitMs, LOAD_EVENT_MS));
    stir();
    await until(() => current.leaving || !current.busy, Math.min(waitMs, LOAD_WORK_MS));
    finishAnimations();
    if (watch === current) stopWatching();
  }
  const notes = loadAwaited
    ? []
    : (current?.dialogs ?? []).map(({ text }) => `The page showed ${quote(text)}.`);
  if (document.readyState === "loading" || (!loadAwaited && current?.busy))
    notes.push("Still loading.");
  loadAwaited = true;
  return notes.join(" ");
}
