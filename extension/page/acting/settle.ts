// Waits for what an action or a page load set off, and no longer.
import type { Dialog, Effects, Traffic } from "../../shared/protocol";
import { orders, reports, type WatchState } from "../companion/channel";
import { clip, quote, tidy } from "../dom";
import { finishAnimations, nextFrame } from "../drawing";
import { errorsSince, logPosition } from "../log";
import { nextTask, pause, until, wake } from "../waiting";
import { ChangeLog } from "./changes";
import { closeSpan, noteReported, openSpan } from "./strays";

/** For work that the companion cannot follow, when an action has shown nothing yet. */
const GRACE_MS = 120;
const LOAD_EVENT_MS = 1000;
const LOAD_WORK_MS = 2500;
/** The page gets its dialogs back even if the host never asks what happened. */
const WATCH_MS = 15_000;
const MOST_REPORTS = 50;

/** Says what is wrong with the control's value once the page has had its say, if anything. */
export type Check = () => string | null;

class Watch {
  readonly traffic = new Map<number, Traffic>();
  readonly downloads: string[] = [];
  readonly logPosition = logPosition();
  readonly dialogsBefore = dialogs.length;
  readonly newTabs: string[] = [];
  busy = false;
  later = false;
  leaving = false;
  changes: ChangeLog | null = null;
  check: Check | null = null;
  /** A page tool that has not returned yet. */
  running = false;
  result: string | null = null;
  private readonly timer = setTimeout(stopWatching, WATCH_MS);

  constructor(readonly confirm: boolean) {}

  stop(): void {
    clearTimeout(this.timer);
    this.changes?.stop();
  }

  get showedSomething(): boolean {
    const told =
      dialogs.length -
        this.dialogsBefore +
        this.newTabs.length +
        this.downloads.length +
        this.traffic.size >
      0;
    return told || this.leaving || this.check !== null || this.changes?.mutated === true;
  }
}

let watch: Watch | null = null;
let loadAwaited = false;
/** Dialogs that no reply has told of yet. */
const dialogs: Dialog[] = [];

const order = (state: Partial<WatchState>): void =>
  orders.send({
    type: "watch",
    watch: { member: true, on: false, loading: false, confirm: false, ...state },
  });

function stopWatching(): void {
  if (!watch) return;
  watch.stop();
  watch = null;
  closeSpan();
  order({});
}

export function leaveGroup(): void {
  stopWatching();
  order({ member: false });
}

function startWatching(loading: boolean, confirm: boolean): Watch {
  stopWatching();
  watch = new Watch(confirm);
  order({ on: true, loading, confirm });
  return watch;
}

export function watchLoad(): void {
  if (loadAwaited) order({});
  else startWatching(true, false);
}

export const watchedAction = (): { confirm: boolean } | null => (watch?.changes ? watch : null);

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

export function noteDownload(name: string): void {
  watch?.downloads.push(clip(tidy(name), 200));
}

export function noteDialog(dialog: Dialog): void {
  if (dialogs.length < MOST_REPORTS)
    dialogs.push({ ...dialog, text: clip(tidy(dialog.text), 500) });
}

export function awaitResult(result: Promise<string>): void {
  const current = watch;
  if (!current) return;
  current.running = true;
  current.check = () => null;
  const failed = (error: unknown) => {
    current.check = () => `The tool failed: ${clip(tidy(String(error)), 300)}`;
    return null;
  };
  void result.catch(failed).then((text) => {
    Object.assign(current, { running: false, result: text });
    stir();
  });
}

reports.listen((report) => {
  if (report.type === "dialog") noteDialog(report.dialog);
  if (!watch) return;
  if (report.type === "load") {
    watch.busy = report.busy === true;
    watch.later = report.later === true;
    if (!watch.busy) wake();
  } else if (report.type === "open") noteNewTab(String(report.url));
  else if (report.type === "request") {
    noteReported(report.url);
    const room = watch.traffic.has(report.id) || watch.traffic.size < MOST_REPORTS;
    if (report.traffic && room) watch.traffic.set(report.id, report.traffic);
  }
});

/** Their end events come with the next frame, and may remove what has just faded out. */
async function skipAnimations(): Promise<boolean> {
  const listening = new AbortController();
  for (const type of ["animationend", "transitionend"])
    addEventListener(type, stir, { capture: true, signal: listening.signal });
  try {
    if (!finishAnimations()) return false;
    stir();
    await nextFrame();
    stir();
    return true;
  } finally {
    listening.abort();
  }
}

export async function settle(waitMs: number): Promise<Effects> {
  const current = watch ?? startWatching(false, false);
  const deadline = performance.now() + waitMs;
  const left = () => deadline - performance.now();
  const quiet = () =>
    current.leaving ||
    (!current.busy && !current.running && (!current.later || current.showedSomething));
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
  if (!current.leaving && (await skipAnimations())) await until(quiet, left());
  const effects = {
    leaving: current.leaving,
    busy: (current.busy || current.running) && !current.leaving,
    rejected: current.leaving ? null : (current.check?.() ?? null),
    traffic: [...current.traffic.values()],
    dialogs: dialogs.splice(0),
    downloads: current.downloads,
    errors: errorsSince(current.logPosition),
    result: current.result,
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
  const notes = dialogs
    .splice(0)
    .map(
      ({ text, accepted }) =>
        `The page showed a dialog: ${quote(text)}.${accepted ? "" : " It was declined."}`,
    );
  if (document.readyState === "loading" || (!loadAwaited && current?.busy))
    notes.push("Still loading.");
  loadAwaited = true;
  return notes.join(" ");
}
