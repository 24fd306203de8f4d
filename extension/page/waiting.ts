// Waiting that works in a hidden tab: the worker ticks while it waits for an answer.
import { Failure } from "../shared/failure";

const tasks = new MessageChannel();
const afterTask: (() => void)[] = [];
let sleepers: (() => void)[] = [];
let member = true;

tasks.port1.onmessage = () => afterTask.shift()?.();

export function setMember(value: boolean): void {
  member = value;
  wake();
}

function checkMember(): void {
  if (!member) throw new Failure("not_member", "The tab left the group part of the way through.");
}

/** Lets the page run what it has queued, without the delay of a timer. */
export async function nextTask(): Promise<void> {
  await new Promise<void>((resolve) => {
    afterTask.push(resolve);
    tasks.port2.postMessage(null);
  });
  checkMember();
}

export function wake(): void {
  const woken = sleepers;
  sleepers = [];
  for (const resolve of woken) resolve();
}

/** Returns the first truthy value of `check`, or its last value after `ms`. */
export async function until<T>(check: () => T, ms: number): Promise<T> {
  const deadline = performance.now() + ms;
  for (;;) {
    checkMember();
    const value = check();
    if (value || performance.now() >= deadline) return value;
    await new Promise<void>((resolve) => sleepers.push(resolve));
  }
}

export const pause = (ms: number): Promise<boolean> => until(() => false, ms);
