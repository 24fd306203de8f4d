// Timers and animation frames: follows those that an action starts, and runs them in a hidden tab,
// where Chrome slows timers to one a second and draws no frames. Each is also registered natively,
// and whichever clock comes first wins.
import { asForeign, depth, isCaused, stir, track, watch } from "./causes";

/** Debounces are shorter than this; a toast's lifetime is longer. */
const SHORT_MS = 600;
const SHORT_WHILE_LOADING_MS = 100;
/** Waited for only while the action has shown nothing. */
const LATER_MS = 2000;

interface Scheduled {
  due: number;
  run(): void;
  finish: (() => void) | null;
}

let grewAt = 0;
const timers = new Map<number, Scheduled>();
const frames = new Map<number, Scheduled>();

function trackTimer(ms: number): (() => void) | null {
  // A chain that goes on for longer is a ticker.
  if (!isCaused() || depth > (ms > 50 ? 2 : 6)) return null;
  if (watch.loading) return ms <= SHORT_WHILE_LOADING_MS ? track() : null;
  return ms <= LATER_MS ? track(ms <= SHORT_MS ? "busy" : "later") : null;
}

/** A fast interval is an animation by script, which is waited for as long as a short timer. */
const trackInterval = (ms: number): (() => void) | null =>
  ms <= 30 && !watch.loading ? trackTimer(ms) : null;

function fire({ finish }: Scheduled, callback: () => void): void {
  finish?.();
  if (finish) callback();
  else asForeign(callback);
}

/** A chain of frames is an animation, unless it is adding to the page. */
function drawing(callback: () => void): void {
  const observer = new MutationObserver(() => {});
  observer.observe(document, { childList: true, subtree: true });
  try {
    callback();
  } finally {
    const grew = observer
      .takeRecords()
      .some(({ addedNodes, removedNodes }) => addedNodes.length > removedNodes.length);
    observer.disconnect();
    if (grew) grewAt = depth;
  }
}

function canceller(table: Map<number, Scheduled>, native: (id: number) => void) {
  return (id?: number): void => {
    if (id === undefined) return;
    table.get(id)?.finish?.();
    table.delete(id);
    native(id);
  };
}

export function installClock(): void {
  const { setTimeout, setInterval, clearTimeout, requestAnimationFrame, cancelAnimationFrame } =
    window;

  const timer = (native: typeof setTimeout, repeats: boolean) =>
    ((handler: TimerHandler, delay?: number, ...values: unknown[]) => {
      if (typeof handler !== "function") return native(handler, delay, ...values);
      const ms = Number(delay) || 0;
      const began = performance.now();
      const scheduled: Scheduled = {
        due: performance.now() + ms,
        finish: repeats ? trackInterval(ms) : trackTimer(ms),
        run() {
          scheduled.due = performance.now() + ms;
          if (!repeats && timers.delete(id)) clearTimeout(id);
          const callback = () => handler.apply(window, values);
          if (repeats && scheduled.finish && performance.now() < began + SHORT_MS) {
            stir();
            callback();
          } else {
            fire(scheduled, callback);
            scheduled.finish = null;
          }
        },
      };
      // An interval that our tick has just run must not run again natively.
      const id = native(() => {
        if (!repeats || !ticking() || performance.now() >= scheduled.due) scheduled.run();
      }, ms);
      timers.set(id, scheduled);
      return id;
    }) as typeof setTimeout;

  window.setTimeout = timer(setTimeout, false);
  window.setInterval = timer(setInterval, true);
  window.clearTimeout = window.clearInterval = canceller(timers, clearTimeout);

  window.requestAnimationFrame = (callback) => {
    const run = (time = performance.now()) => {
      frames.delete(id);
      cancelAnimationFrame(id);
      fire(scheduled, () => (scheduled.finish ? drawing(() => callback(time)) : callback(time)));
    };
    const scheduled: Scheduled = {
      due: 0,
      run,
      finish: isCaused() && depth - (grewAt <= depth ? grewAt : 0) < 4 ? track() : null,
    };
    const id = requestAnimationFrame(run);
    frames.set(id, scheduled);
    return id;
  };
  window.cancelAnimationFrame = canceller(frames, cancelAnimationFrame);
}

let lastTick = Number.NEGATIVE_INFINITY;

/** Whether we are standing in for the clocks of a hidden tab. */
export const ticking = (): boolean => performance.now() - lastTick < 100;

export async function tickClock(): Promise<void> {
  lastTick = performance.now();
  for (const table of [timers, frames]) {
    const due = [...table].filter(([, scheduled]) => scheduled.due <= lastTick);
    for (const [id, scheduled] of due.sort((a, b) => a[1].due - b[1].due)) {
      try {
        if (table.has(id) && scheduled.due <= lastTick) scheduled.run();
      } catch (error) {
        reportError(error);
      }
      // Promises that a callback resolved run before the next callback, as they would natively.
      await undefined;
    }
  }
}
