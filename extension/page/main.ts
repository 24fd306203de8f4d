// The page script: it holds a port to the worker and answers a fixed set of requests.
import { problemOf } from "../shared/failure";
import type { FromPage, Handlers, PageRequest, ToPage } from "../shared/ports";
import type { PageAnswers } from "../shared/protocol";
import { act, recallAction, travel } from "./acting/actions";
import { resolve } from "./acting/resolve";
import { noteLeaving, noteNewTab, settle, stopWatching, watchLoad } from "./acting/settle";
import { hasUnsentInput, typedInto } from "./acting/typing";
import { orders } from "./companion/channel";
import { announceFrames, onOwnSlot } from "./frames";
import { renewToken } from "./generation";
import { awaitText, perceive } from "./seeing/perceive";
import { setMember, wake } from "./waiting";

declare global {
  /** Injecting the script again only wakes the copy that is there. */
  var tabwitnessConnect: (() => boolean) | undefined;
}

const nothing = () => ({});

const HANDLERS: Handlers<PageRequest, PageAnswers> = {
  perceive,
  resolve,
  act,
  travel,
  settle: ({ wait_ms }) => settle(wait_ms),
  await_text: (request) => awaitText(request).then(nothing),
  recall_action: recallAction,
  invalidate: () => Promise.resolve(renewToken()).then(nothing),
  announce_frames: () => Promise.resolve(announceFrames()).then(nothing),
  check_input: () => ({ present: hasUnsentInput() }),
};

let port: chrome.runtime.Port | null = null;
let unanswered = 0;
let failedConnects = 0;

function post(to: chrome.runtime.Port | null, message: FromPage): void {
  // Cutting text can split a surrogate pair, which is not valid JSON to the host.
  const mend = (_: string, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value;
  try {
    to?.postMessage(JSON.parse(JSON.stringify(message, mend)));
  } catch {
    // The worker has gone. Its successor asks what became of the request.
  }
}

async function answer(from: chrome.runtime.Port, id: number, request: PageRequest): Promise<void> {
  unanswered++;
  try {
    post(from, {
      type: "reply",
      id,
      answer: await HANDLERS[request.op](request as never),
      problem: null,
    });
  } catch (error) {
    post(from, { type: "reply", id, answer: null, problem: problemOf(error) });
  }
  if (--unanswered === 0 && port !== from) from.disconnect();
}

function disconnect(): void {
  if (!unanswered) port?.disconnect();
  port = null;
  stopWatching();
  renewToken();
}

function receive(message: ToPage, from: chrome.runtime.Port): void {
  failedConnects = 0;
  if (message.type === "request") void answer(from, message.id, message.request);
  else if (message.type === "hello") post(from, message);
  else if (message.type === "dismiss") {
    setMember(false);
    disconnect();
  } else {
    if (document.hidden) orders.send({ type: "tick" });
    wake();
  }
}

/** False once the extension has been reloaded, which orphans this script. */
function connect(): boolean {
  if (!chrome.runtime?.id) {
    disconnect();
    return false;
  }
  if (port) return true;
  setMember(true);
  const opened = chrome.runtime.connect({ name: "page" });
  port = opened;
  opened.onMessage.addListener(receive);
  // Reconnecting is what wakes a worker that Chrome has evicted.
  opened.onDisconnect.addListener(() => {
    void chrome.runtime?.lastError;
    if (port !== opened) return;
    port = null;
    if (failedConnects++ < 3) connect();
    else setTimeout(connect, 1000);
  });
  return true;
}

function leaving(): void {
  noteLeaving();
  post(port, { type: "leaving" });
}

/** Chrome would put the new tab in front of the user, so the host opens it instead. */
function divertNewTab(event: MouseEvent): void {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (event.isTrusted || event.defaultPrevented || !link || link.hasAttribute("download")) return;
  const target = link.target || document.querySelector("base")?.target;
  if (target === "_blank" && /^https?:/.test(link.href) && noteNewTab(link.href))
    event.preventDefault();
}

function start(): void {
  globalThis.tabwitnessConnect = connect;
  let wasConnected = false;
  addEventListener("pagehide", () => {
    wasConnected = port !== null;
    // A page in the back/forward cache must not look as if it could answer.
    port?.disconnect();
    disconnect();
  });
  addEventListener("pageshow", ({ persisted }) => persisted && wasConnected && connect());
  navigation.addEventListener("navigate", (event) => {
    if (event.destination.sameDocument || event.downloadRequest !== null) return;
    // The page's own listeners, which may cancel or intercept it, run before this does.
    queueMicrotask(() => event.defaultPrevented || leaving());
  });
  addEventListener("click", divertNewTab);
  addEventListener(
    "input",
    ({ target, isTrusted }) => isTrusted && typedInto.add(target as Element),
    true,
  );
  addEventListener("submit", () => typedInto.clear(), true);
  addEventListener("submit", ({ defaultPrevented, target }) => {
    // The navigation itself begins a task later.
    if (!defaultPrevented && !(target as Element).matches("[method=dialog i],[target]")) leaving();
  });
  addEventListener("load", wake);
  document.addEventListener("readystatechange", wake);
  onOwnSlot((slot) => post(port, { type: "slot", slot }));
  watchLoad();
  connect();
}

if (!globalThis.tabwitnessConnect?.()) start();
