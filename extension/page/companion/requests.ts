// Reports the page's requests while an action is watched, and which of them it set off.
import type { Traffic } from "../../shared/protocol";
import { depth, isCaused, track, watch } from "./causes";
import { reports } from "./channel";
import { log } from "./console";

/** A longer chain of requests is a poll. */
const LONGEST_CHAIN = 8;
const NOT_OURS = () => {};

let lastRequest = 0;

/** https://spec.graphql.org/October2021/#sec-Language.Operations */
function isGraphqlQuery(body: unknown): boolean {
  if (typeof body !== "string" || !body.includes('"query"')) return false;
  try {
    return [JSON.parse(body)]
      .flat()
      .every(
        ({ query }) => /^\s*(\{|query\b|fragment\b)/.test(query) && !/\bmutation\b/.test(query),
      );
  } catch {
    return false;
  }
}

/** How often the page has made each kind of request by itself. */
const background = new Map<string, number>();

/** A poll that happens to fire just after the action is still a poll. */
function isTheActions(kind: string): boolean {
  const times = background.get(kind) ?? 0;
  const inOurEvent = window.event?.isTrusted === false;
  if (isCaused() && (inOurEvent || times < 2)) return true;
  if (background.size < 200 && !navigator.userActivation.isActive) background.set(kind, times + 1);
  return false;
}

/** Returns what to call, with whether it succeeded, when the request ends. */
function began(method: string, address: unknown, body: unknown, beacon: boolean) {
  const id = ++lastRequest;
  const url = URL.parse(String(address), document.baseURI)?.href ?? "";
  const kind = `${method} ${url} ${typeof body === "string" ? body.slice(0, 200) : ""}`;
  if (!isTheActions(kind.replace(/\d+/g, ""))) {
    if (watch.on) reports.send({ type: "request", id, url, traffic: null });
    return NOT_OURS;
  }
  const facts = {
    method: method.toUpperCase(),
    url: url.replace(/[?#].*/, "").slice(0, 200),
    beacon,
    graphql_query: isGraphqlQuery(body),
  };
  const report = (state: Traffic["state"]) =>
    reports.send({ type: "request", id, url, traffic: { ...facts, state } });
  report("pending");
  const finish = beacon || depth > LONGEST_CHAIN ? null : track();
  return (ok: boolean) => {
    report(ok ? "ok" : "failed");
    finish?.();
  };
}

function watchFetch(): void {
  const { fetch } = window;
  const caused = new WeakSet<Response>();
  window.fetch = (input, options) => {
    const request = input instanceof Request ? input : null;
    const method = options?.method ?? request?.method ?? "GET";
    const ended = began(method, request?.url ?? input, options?.body, false);
    const fetching = fetch(input, options).catch((error) => {
      if (error?.name !== "AbortError")
        log("request", "failed", method, request?.url ?? String(input));
      throw error;
    });
    if (ended === NOT_OURS) return fetching;
    return fetching.then(
      (response) => {
        caused.add(response);
        ended(response.ok || response.type === "opaque");
        return response;
      },
      (error) => {
        ended(false);
        throw error;
      },
    );
  };
  for (const reader of ["json", "text", "blob", "arrayBuffer", "formData"] as const) {
    const read: (this: Response) => Promise<unknown> = Response.prototype[reader];
    Response.prototype[reader] = function (this: Response) {
      return (caused.has(this) ? read.call(this).finally(track()) : read.call(this)) as never;
    };
  }
}

function watchXhr(): void {
  const { open, send } = XMLHttpRequest.prototype;
  const opened = new WeakMap<XMLHttpRequest, [string, unknown]>();
  XMLHttpRequest.prototype.open = function (this: XMLHttpRequest, ...values: unknown[]) {
    opened.set(this, [String(values[0]), values[1]]);
    Reflect.apply(open, this, values);
  };
  XMLHttpRequest.prototype.send = function (body) {
    // A request that was opened before we came has a method that we do not know.
    const [method, url] = opened.get(this) ?? ["", ""];
    const ended = began(method, url, body, false);
    const done = () => {
      if (this.readyState !== XMLHttpRequest.DONE) return;
      this.removeEventListener("readystatechange", done);
      ended(this.status >= 200 && this.status < 400);
    };
    this.addEventListener("readystatechange", done);
    this.addEventListener("error", () => log("request", "failed", method, String(url)), {
      once: true,
    });
    send.call(this, body);
  };
}

export function installRequests(): void {
  watchFetch();
  watchXhr();
  const { sendBeacon } = Navigator.prototype;
  Navigator.prototype.sendBeacon = function (url, body) {
    began("POST", url, body, true)(true);
    return sendBeacon.call(this, url, body);
  };
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (body) {
    send.call(this, body);
    if (this.readyState === WebSocket.OPEN) began("SOCKET", this.url, body, false)(true);
  };
}
