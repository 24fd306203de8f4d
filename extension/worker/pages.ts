// The channel to page scripts. Each holds a port, whose sender Chrome vouches for. A port belongs
// to one document, where `scripting.executeScript` may run in another one than it was told.
import { Failure } from "../shared/failure";
import type { FromPage, PageRequest, ToPage } from "../shared/ports";
import type { PageAnswers } from "../shared/protocol";
import { sleep } from "./editing";
import { expectNavigation } from "./navigation";
import { changed, gate, type Member, members, nextChange } from "./state";

const TICK_MS = 16;
const CONNECT_MS = 4000;
/** Beyond any wait that a request itself asks for. */
const ANSWER_MS = 8000;

export interface Page {
  tabId: number;
  frame: number;
  document: string;
  /** Which frame element of its parent holds it, once that is known. */
  slot: string | null;
  port: chrome.runtime.Port;
  waiting: Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>;
}

const pages = new Map<string, Page>();
const accessByOrigin = new Map<string, Promise<boolean>>();
let lastRequest = 0;

export const forgetAccess = (): void => accessByOrigin.clear();

export function hasAccess(url: string): Promise<boolean> {
  const origin = URL.parse(url)?.origin ?? "";
  if (!origin.startsWith("http")) return Promise.resolve(false);
  const known =
    accessByOrigin.get(origin) ??
    chrome.permissions.contains({ permissions: ["scripting"], origins: [`${origin}/*`] });
  if (accessByOrigin.size > 500) forgetAccess();
  accessByOrigin.set(origin, known);
  return known;
}

const pageGone = () =>
  new Failure("generation_changed", "The page was replaced before it answered.");

/** False if the port has closed. */
function post(port: chrome.runtime.Port, message: ToPage): boolean {
  try {
    port.postMessage(message);
    return true;
  } catch {
    return false;
  }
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
    waiting: new Map(),
  };
  port.onMessage.addListener((message: FromPage) => receive(page, message));
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    if (pages.get(documentId) === page) pages.delete(documentId);
    for (const { reject } of page.waiting.values()) reject(pageGone());
  });
  // A script that a reload of the extension has orphaned can still get a port through, and then
  // hears nothing on it. So a page counts only once it has answered.
  void ready.then(() => post(port, { type: members.has(page.tabId) ? "hello" : "dismiss" }));
}

function receive(page: Page, message: FromPage): void {
  const member = members.get(page.tabId);
  if (message.type === "hello") {
    if (!member) post(page.port, { type: "dismiss" });
    else {
      pages.set(page.document, page);
      changed(member.session);
    }
  } else if (message.type === "reply") {
    const { problem } = message;
    const waiter = page.waiting.get(message.id);
    if (problem) waiter?.reject(new Failure(problem.code, problem.message));
    else waiter?.resolve(message.answer);
  } else if (message.type === "slot") {
    page.slot = message.slot;
    if (member) changed(member.session);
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

async function inject(tabId: number, frameId: number): Promise<void> {
  const where = { target: { tabId, frameIds: [frameId] }, injectImmediately: true };
  await Promise.all([
    chrome.scripting.executeScript({ ...where, files: ["companion.js"], world: "MAIN" }),
    chrome.scripting.executeScript({ ...where, files: ["page.js"] }),
  ]);
}

/** The sooner the companion runs, the more of a page's loading it sees. */
export async function injectEarly(member: Member, url: string): Promise<void> {
  const origin = URL.parse(url)?.origin ?? "";
  if (!member.admittedOrigins.includes(origin) || !(await hasAccess(url))) return;
  // If this fails, so will the read that follows, and that reports it.
  if (members.get(member.tabId) === member) await inject(member.tabId, 0).catch(() => {});
}

/** Notes that the host's policy has let this member go to an origin. */
export function admitOrigin(member: Member, url: string): void {
  const origin = URL.parse(url)?.origin ?? "";
  member.admittedOrigins = [
    origin,
    ...member.admittedOrigins.filter((known) => known !== origin),
  ].slice(0, 5);
}

/** The script of exactly this document, injected if need be. */
export async function pageOf(member: Member, frameId: number, document: string): Promise<Page> {
  const deadline = Date.now() + CONNECT_MS;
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
    if (refusal) throw new Failure("no_access", `Chrome lets no script run there (${refusal}).`);
    if (Date.now() > deadline) throw new Failure("observer_stale", "The page does not respond.");
    if (!injected) {
      gate(member.session, member.key);
      injected = true;
      inject(tabId, frameId).catch((error) => {
        refusal = error;
      });
    }
    if (!pages.has(document)) await nextChange(50);
  }
}

/** Posts at once, so that nothing comes between the caller's gate and the page. */
export function send<R extends PageRequest>(
  page: Page,
  request: R,
  timeoutMs = ANSWER_MS + ("wait_ms" in request ? request.wait_ms : 0),
): Promise<PageAnswers[R["op"]]> {
  const id = ++lastRequest;
  // A hidden tab's own timers are throttled, so it waits by our clock.
  const clock = setInterval(() => post(page.port, { type: "tick" }), TICK_MS);
  let timer: number | undefined;
  return new Promise<PageAnswers[R["op"]]>((resolve, reject) => {
    const late = () =>
      reject(new Failure("observer_stale", "The page does not respond: it is busy or has hung."));
    timer = setTimeout(late, timeoutMs);
    page.waiting.set(id, { resolve: resolve as (answer: unknown) => void, reject });
    if (!post(page.port, { type: "request", id, request })) reject(pageGone());
  }).finally(() => {
    page.waiting.delete(id);
    clearInterval(clock);
    clearTimeout(timer);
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
