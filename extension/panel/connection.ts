// The panel's port to the worker, and the state that it feeds.
import { useEffect, useState } from "preact/hooks";
import type { FromPanel, LinkState, ToPanel } from "../shared/ports";
import type { Send, SharedTab } from "../shared/protocol";
import { type Event, isRunning, NO_SESSION, reduce, type State } from "./state";

/** Set in the small window that puts one session's question. */
export const promptSession = new URLSearchParams(location.search).get("session");
export const here = { window: 0, incognito: false };

let state: State = {
  ...NO_SESSION,
  link: { type: "link", state: "connecting", detail: "" },
  overview: null,
  session: promptSession,
  saved: null,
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
    if (outbox) localStorage.setItem(outboxKey(), JSON.stringify({ session, outbox }));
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

export function send(text: string, tabs: SharedTab[]): void {
  const outbox: Send = {
    type: "send",
    turn: crypto.randomUUID(),
    text: text.toWellFormed(),
    tabs,
    read_only: state.readOnly,
  };
  update({ outbox, refusal: null });
  tell(outbox);
}

/** The turn that the user has stopped. A host that was restarting must not go on with it. */
let stopped: Event | undefined;

const currentTurn = () => state.events.findLast(({ kind }) => kind === "turn_started");

export function stop(): void {
  stopped = currentTurn();
  tell({ type: "control", action: "stop" });
}

function receive(message: ToPanel | LinkState): void {
  update(reduce(state, message));
  if (message.type === "link" && message.state === "ready") watch();
  if (message.type === "backlog" && state.outbox) tell(state.outbox);
  if (message.type === "backlog" && isRunning(state) && stopped === currentTurn()) stop();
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
