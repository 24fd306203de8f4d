// This script's port to the worker.
import { problemOf } from "../shared/failure";
import type { FromPage, PageRequest, ToPage } from "../shared/ports";

interface Listeners {
  request(request: PageRequest): unknown;
  tick(): void;
  membership(member: boolean): void;
}

const PULSE_MS = 500;
/** Parsing and laying out a large page can block it for this long. */
const LOADING_MS = 10_000;

let listeners: Listeners;
let port: chrome.runtime.Port | null = null;
let unanswered = 0;
let failedConnects = 0;
let lastPulse = 0;
const sheetWaiters = new Map<string, (text: string) => void>();

export function post(message: FromPage, to = port): void {
  // Cutting text can split a surrogate pair, which is not valid JSON to the host.
  const mend = (_: string, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value;
  try {
    to?.postMessage(JSON.parse(JSON.stringify(message, mend)));
  } catch {
    // The worker has gone. Its successor asks what became of the request.
  }
}

/** Tells the worker that the page has not hung, and that it may be silent for `ms` more than usual. */
export function pulse(ms = document.readyState === "complete" ? 0 : LOADING_MS): void {
  lastPulse = performance.now();
  post({ type: "pulse", ms });
}

/** A page cannot read another origin's style sheet, but the worker may. */
export function fetchSheet(url: string): Promise<string> {
  post({ type: "sheet", url });
  return new Promise((resolve) => sheetWaiters.set(url, resolve));
}

async function answer(from: chrome.runtime.Port, id: number, request: PageRequest): Promise<void> {
  unanswered++;
  if (document.readyState !== "complete") pulse();
  try {
    post({ type: "reply", id, answer: await listeners.request(request), problem: null }, from);
  } catch (error) {
    post({ type: "reply", id, answer: null, problem: problemOf(error) }, from);
  }
  if (--unanswered === 0 && port !== from) from.disconnect();
}

/** Returns whether it was connected. Unless `abruptly`, what is under way is answered first. */
export function disconnect(abruptly = false): boolean {
  const connected = port !== null;
  if (abruptly || !unanswered) port?.disconnect();
  port = null;
  listeners.membership(false);
  return connected;
}

function receive(message: ToPage, from: chrome.runtime.Port): void {
  failedConnects = 0;
  if (message.type === "request") void answer(from, message.id, message.request);
  else if (message.type === "hello") post(message, from);
  else if (message.type === "sheet") sheetWaiters.get(message.url)?.(message.text);
  else if (message.type === "dismiss") disconnect();
  else {
    if (performance.now() - lastPulse > PULSE_MS) pulse();
    listeners.tick();
  }
}

function open(): boolean {
  if (!chrome.runtime?.id) {
    disconnect();
    return false;
  }
  const opened = chrome.runtime.connect({ name: "page" });
  port = opened;
  opened.onMessage.addListener(receive);
  // Reconnecting is what wakes a worker that Chrome has evicted.
  opened.onDisconnect.addListener(() => {
    void chrome.runtime?.lastError;
    if (port !== opened) return;
    port = null;
    if (failedConnects++ < 3) open();
    else setTimeout(() => port || open(), 1000);
  });
  return true;
}

/** False once the extension has been reloaded, which orphans this script. */
export function connect(to: Listeners): boolean {
  listeners = to;
  if (port && chrome.runtime?.id) return true;
  listeners.membership(true);
  return open();
}
