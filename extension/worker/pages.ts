// The channel to page scripts. Each holds a port, whose sender Chrome vouches for. A port belongs
// to one document, where `scripting.executeScript` may run in another one than it was told.
import { Failure } from "../shared/failure";
import type { FromPage, PageRequest, ToPage } from "../shared/ports";
import type { PageAnswers } from "../shared/protocol";
import { sleep } from "./editing";
import { hasAccess, inject, registrationFor, scriptArrived } from "./injecting";
import { expectNavigation } from "./navigation";
import { changed, gate, type Member, members, nextChange } from "./state";

const TICK_MS = 16;
/** A page that is alive sends a pulse twice a second while we wait for it. */
const SILENCE_MS = 6000;
/** Beyond any wait that a request itself asks for. */
const ANSWER_MS = 45_000;
/** How long a registered script gets to call in, before it is injected as well. */
const ARRIVAL_MS = 100;
const LARGEST_SHEET = 3_000_000;

export interface Page {
  tabId: number;
  frame: number;
  document: string;
  /** Which frame element of its parent holds it, once that is known. */
  slot: string | null;
  port: chrome.runtime.Port;
  hungAfter: number;
  waiting: Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>;
}

const pages = new Map<string, Page>();
let lastRequest = 0;

const pageGone = () =>
  new Failure("generation_changed", "The page was replaced before it answered.");

const pageHung = () =>
  new Failure(
    "observer_stale",
    "The page does not respond: it is busy or has hung. Try again, or close it.",
  );

/** False if the port has closed. */
function post(port: chrome.runtime.Port, message: ToPage): boolean {
  try {
    port.postMessage(message);
    return true;
  } catch {
    return false;
  }
}

function drop(page: Page): void {
  if (pages.get(page.document) === page) pages.delete(page.document);
  for (const { reject } of page.waiting.values()) reject(pageGone());
}

export function pageConnected(port: chrome.runtime.Port, ready: Promise<void>): void {
  const { tab, frameId, documentId } = port.sender ?? {};
  if (tab?.id === undefined || frameId === undefined || !documentId) {
    port.disconnect();
    return;
  }
  const page: Page = {
    tabId: tab.id,
    frame: frameId,
    document: documentId,
    slot: null,
    port,
    hungAfter: 0,
    waiting: new Map(),
  };
  port.onMessage.addListener((message: FromPage) => receive(page, message));
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    drop(page);
  });
  // A script that a reload of the extension has orphaned can still get a port through, and then
  // hears nothing on it. So a page counts only once it has answered.
  void ready.then(() => post(port, { type: members.has(page.tabId) ? "hello" : "dismiss" }));
}

async function styleSheet(url: string): Promise<string> {
  if (!(await hasAccess(url))) return "";
  const options = {
    credentials: "omit",
    cache: "force-cache",
    signal: AbortSignal.timeout(2000),
  } as const;
  const text = await fetch(url, options)
    .then((response) => response.text())
    .catch(() => "");
  return text.slice(0, LARGEST_SHEET);
}

function receive(page: Page, message: FromPage): void {
  const member = members.get(page.tabId);
  if (message.type === "hello") {
    if (!member) post(page.port, { type: "dismiss" });
    else {
      // The port that a page held when it entered the back/forward cache may never have closed.
      const before = pages.get(page.document);
      if (before) drop(before);
      pages.set(page.document, page);
      scriptArrived(page.port.sender?.url ?? "");
      changed(member.session, true);
    }
  } else if (message.type === "reply") {
    const { problem } = message;
    const waiter = page.waiting.get(message.id);
    if (problem) waiter?.reject(new Failure(problem.code, problem.message));
    else waiter?.resolve(message.answer);
  } else if (message.type === "pulse") {
    page.hungAfter = Date.now() + SILENCE_MS + message.ms;
  } else if (message.type === "touched") {
    if (member && !member.touched) changed(member.session);
    if (member) member.touched = member.seenByUser = true;
  } else if (message.type === "sheet") {
    void styleSheet(message.url).then((text) => post(page.port, { ...message, text }));
  } else if (message.type === "slot") {
    page.slot = message.slot;
    if (member) changed(member.session, true);
  } else if (member && page.frame === 0 && member.document === page.document) {
    expectNavigation(member, 300);
  }
}

export function dismissPages(tabId: number): void {
  for (const page of pagesOf(tabId)) {
    pages.delete(page.document);
    post(page.port, { type: "dismiss" });
  }
}

export const pagesOf = (tabId: number): Page[] =>
  [...pages.values()].filter((page) => page.tabId === tabId);

/** The script of exactly this document, injected if need be. */
export async function pageOf(member: Member, frameId: number, document: string): Promise<Page> {
  const began = Date.now();
  let injected = false;
  let refusal: unknown = null;
  for (;;) {
    const { tabId } = gate(member.session, member.key);
    const page = pages.get(document);
    if (page?.tabId === tabId && page.frame === frameId) return page;
    const live = await chrome.webNavigation.getFrame({ tabId, frameId }).catch(() => null);
    if (live?.documentId !== document) {
      throw new Failure("generation_changed", "The tab has moved on to another page.");
    }
    if (pages.get(document) !== page) continue;
    if (refusal) throw new Failure("no_access", `Chrome lets no script run there (${refusal}).`);
    const waited = Date.now() - began;
    if (waited > SILENCE_MS) throw pageHung();
    if (!injected && (waited >= ARRIVAL_MS || !registrationFor(live.url))) {
      gate(member.session, member.key);
      injected = true;
      inject(tabId, frameId).catch((error) => {
        refusal = error;
      });
    }
    await nextChange(50);
  }
}

/** Posts at once, so that nothing comes between the caller's gate and the page. */
export function send<R extends PageRequest>(
  page: Page,
  request: R,
  timeoutMs = ANSWER_MS + ("wait_ms" in request ? request.wait_ms : 0),
): Promise<PageAnswers[R["op"]]> {
  const id = ++lastRequest;
  const deadline = Date.now() + timeoutMs;
  page.hungAfter = Math.max(page.hungAfter, Date.now() + SILENCE_MS);
  let clock: number | undefined;
  return new Promise<PageAnswers[R["op"]]>((resolve, reject) => {
    // A hidden tab's own timers are throttled, so it waits by our clock.
    clock = setInterval(() => {
      if (Date.now() > Math.min(deadline, page.hungAfter)) reject(pageHung());
      else post(page.port, { type: "tick" });
    }, TICK_MS);
    page.waiting.set(id, { resolve: resolve as (answer: unknown) => void, reject });
    if (!post(page.port, { type: "request", id, request })) reject(pageGone());
  }).finally(() => {
    page.waiting.delete(id);
    clearInterval(clock);
  });
}

/** A page that does not say is taken to hold some. */
export async function holdsUnsentInput(member: Member): Promise<boolean> {
  const asked = pagesOf(member.tabId).map((page) =>
    send(page, { op: "check_input" }, 1000).then(
      ({ present }) => present,
      () => true,
    ),
  );
  return (await Promise.all(asked)).includes(true);
}

/** Pages reconnect by themselves when the worker restarts; this gives one time to. */
export async function reconnectedPage(tabId: number, frame: number): Promise<Page | undefined> {
  for (let tries = 0; tries < 60; tries++) {
    const page = pagesOf(tabId).find((candidate) => candidate.frame === frame);
    if (page) return page;
    await sleep(25);
  }
  return undefined;
}
