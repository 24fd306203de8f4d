// The panel's picture of the host, and how each message changes it.
import type { LinkState, ToPanel } from "../shared/ports";
import type { Backlog, Logged, Overview, Refusal, Saved, Send, Strip } from "../shared/protocol";

export type Event = Logged["event"];

export interface State {
  link: LinkState;
  overview: Overview | null;
  session: string | null;
  kind: Backlog["kind"];
  events: Event[];
  /** The number of the last logged event. */
  sequence: number;
  draft: string;
  strip: Strip | null;
  /** A message that the host has not yet logged. */
  outbox: Send | null;
  refusal: Refusal | null;
  readOnly: boolean;
  /** The last change of settings that the host made. */
  saved: Saved | null;
}

export const NO_SESSION = {
  kind: "chat",
  events: [],
  sequence: 0,
  draft: "",
  strip: null,
  outbox: null,
  refusal: null,
  readOnly: false,
} satisfies Partial<State>;

function withEvents(state: State, logged: Logged[]): Partial<State> {
  const fresh = logged.filter(({ sequence }) => sequence > state.sequence);
  const events = [...state.events, ...fresh.map(({ event }) => event)];
  const arrived = events.some((e) => e.kind === "turn_started" && e.turn === state.outbox?.turn);
  return {
    events,
    sequence: fresh.at(-1)?.sequence ?? state.sequence,
    draft: "",
    outbox: arrived ? null : state.outbox,
  };
}

export function reduce(state: State, message: ToPanel | LinkState): Partial<State> {
  if ("session" in message && state.session !== null && message.session !== state.session)
    return {};
  switch (message.type) {
    case "link":
      // The next worker numbers its rosters afresh.
      return { link: message, strip: state.strip && { ...state.strip, sequence: 0 } };
    case "overview":
      return { overview: message };
    case "backlog": {
      const base = message.known ? state : { ...state, events: [], sequence: 0, strip: null };
      return {
        ...base,
        session: message.session,
        kind: message.kind,
        readOnly: state.readOnly || message.read_only,
        ...withEvents(base, message.events),
      };
    }
    case "logged":
      return withEvents(state, [message]);
    case "unstored":
      return { events: [...state.events, message.event], draft: "" };
    case "draft":
      return { draft: message.text };
    case "strip":
      return message.sequence < (state.strip?.sequence ?? 0) ? {} : { strip: message };
    case "saved":
      return { saved: message, refusal: null };
    case "refusal":
      return { refusal: message };
  }
}

export function isRunning({ events }: State): boolean {
  return (
    events.findLast(({ kind }) => kind === "turn_started" || kind === "turn_ended")?.kind ===
    "turn_started"
  );
}
