// The panel's port to the worker, and the state that it feeds.
import { useEffect, useState } from "preact/hooks";
import type { FromPanel, LinkState, ToPanel } from "../shared/ports";
import type { Answer, Control, Question, Send } from "../shared/protocol";
import { download } from "./files";
import { NO_SESSION, reduce, type Screen, type State } from "./state";
import { t } from "./words";

/** Set in the small window that puts one session's question. */
export const promptSession = new URLSearchParams(location.search).get("session");
export const here = { window: 0, incognito: false };

let state: State = {
  ...NO_SESSION,
  link: { type: "link", state: "connecting", detail: "" },
  overview: null,
  session: promptSession,
  screen: "chat",
  saved: null,
  offers: [],
  models: null,
  found: null,
  routines: null,
};
let port: chrome.runtime.Port | null = null;
let rerender = (_: State) => {};

// An unlogged message outlives the panel, which Chrome closes when the extension reloads.
const outboxKey = () => `outbox ${here.window}`;

export function update(change: Partial<State>): void {
  const before = state.outbox;
  state = { ...state, ...change };
  if (state.outbox !== before && !here.incognito) {
    const { session, outbox } = state;
    // Files do not fit there, so a message that had some comes back to the user unsent.
    const refusal = outbox?.files.length ? { request: "send", text: t("attachAgain") } : null;
    const kept = {
      session,
      refusal,
      outbox: { ...outbox, files: [], text: outbox?.text.slice(0, 200_000) },
    };
    if (outbox) localStorage.setItem(outboxKey(), JSON.stringify(kept));
    else localStorage.removeItem(outboxKey());
  }
  rerender(state);
}

export function usePanelState(): State {
  const [, setState] = useState(state);
  useEffect(() => {
    rerender = setState;
    setState(state);
  }, []);
  return state;
}

export function tell(message: FromPanel): void {
  port?.postMessage(message);
}

function watch(): void {
  tell({ type: "watch", session: state.session, after: state.sequence, ...here });
}

export function showSession(session: string): void {
  update({ ...NO_SESSION, session });
  watch();
}

export function showScreen(screen: Screen): void {
  update({ screen, refusal: state.outbox && state.refusal, saved: null, saving: null });
}

export function send(text: string, more: Partial<Send>): void {
  const outbox: Send = {
    type: "send",
    id: crypto.randomUUID(),
    text: text.toWellFormed(),
    tabs: [],
    files: [],
    read_only: state.readOnly,
    continues: false,
    ...more,
  };
  update({ outbox, refusal: null, saving: null, source: null });
  tell(outbox);
}

export function answer({ id }: Question, given: Partial<Answer>): void {
  tell({
    type: "answer",
    question: id,
    allow: true,
    scope: "once",
    times: 1,
    ...given,
    text: given.text?.toWellFormed() ?? "",
  });
}

/** The turn that the user has stopped, and how. A host that was restarting must not go on with it. */
let stopped: { turn: string | null; action: Control["action"] } | undefined;

export function interrupt(action: Control["action"]): void {
  stopped = { turn: state.running, action };
  tell({ type: "control", action });
}

function receive(message: ToPanel | LinkState): void {
  update(reduce(state, message));
  if (message.type === "download") download(message.file);
  if (message.type === "link" && message.state === "ready") watch();
  if (message.type !== "backlog") return;
  if (state.outbox && !state.refusal) tell(state.outbox);
  if (state.running && state.running === stopped?.turn) interrupt(stopped.action);
}

function open(): void {
  port = chrome.runtime.connect({ name: "panel" });
  port.onMessage.addListener(receive);
  // Connecting again also wakes a worker that Chrome has evicted.
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    port = null;
    receive({ type: "link", state: "connecting", detail: "" });
    setTimeout(open, 50);
  });
}

export async function connect(): Promise<void> {
  const window = await chrome.windows.getCurrent();
  Object.assign(here, { window: window.id, incognito: window.incognito });
  update(JSON.parse(localStorage.getItem(outboxKey()) ?? "{}"));
  open();
}

/** Call it straight from a click: Chrome grants a permission only then. */
export async function requestAccess(origins: string[]): Promise<boolean> {
  if (!origins.length) return true;
  return chrome.permissions
    .request({ permissions: ["scripting", "alarms"], origins })
    .catch(() => false);
}
