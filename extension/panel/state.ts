// The panel's picture of the host, and how each message changes it.
import type { LinkState, ToPanel } from "../shared/ports";
import type * as P from "../shared/protocol";

export type Event = P.Logged["event"];

export type Screen = "chat" | "chats" | "routines" | "settings";

/** A citation or a cell that the user has asked about. */
export interface Source {
  receipt: string | null;
  quote: string;
  url: string | null;
  seen: number | null;
  values?: P.Row["values"];
  field?: string;
  doubt?: "unverifiedCell" | "unverifiedCitation" | "derived";
}

export interface State {
  screen: Screen;
  link: LinkState;
  overview: P.Overview | null;
  session: string | null;
  name: string;
  kind: P.Backlog["kind"];
  /** The latest part of the log, with no gaps. */
  log: P.Logged[];
  /** The number of the last logged event. */
  sequence: number;
  /** The id of the turn that runs. */
  running: string | null;
  draft: string;
  strip: P.Strip | null;
  /** A message that the host has not yet logged. */
  outbox: P.Send | null;
  refusal: P.Refusal | null;
  readOnly: boolean;
  /** The last change that the host made for this panel. */
  saved: P.Saved | null;
  offers: P.Offer[];
  models: P.Models | null;
  found: P.Found | null;
  tally: P.Tally;
  /** The page of the table that shows. */
  rows: P.Row[];
  items: Record<string, P.Item[]>;
  source: Source | null;
  routines: P.RoutineSummary[] | null;
  /** The turn that the user is saving as a routine. */
  saving: string | null;
}

export const NO_SESSION = {
  name: "",
  kind: "chat",
  log: [],
  sequence: 0,
  running: null,
  draft: "",
  strip: null,
  outbox: null,
  refusal: null,
  readOnly: false,
  tally: { rows: 0, unverified: 0, quarantined: 0 },
  rows: [],
  items: {},
  source: null,
  saving: null,
} satisfies Partial<State>;

function withEvents(state: State, logged: P.Logged[]): Partial<State> {
  const fresh = logged.filter(({ sequence }) => sequence > state.sequence);
  const follows = (fresh[0]?.sequence ?? 0) <= state.sequence + 1;
  let { running, outbox, tally } = state;
  for (const { event } of fresh) {
    if (event.kind === "turn_started") running = event.turn;
    if (event.kind === "turn_ended") running = null;
    if (event.kind === "recorded") tally = event.tally;
    if (running === outbox?.id || (event.kind === "corrected" && event.id === outbox?.id))
      outbox = null;
  }
  const log = [...(follows ? state.log : []), ...fresh];
  return {
    log,
    sequence: fresh.at(-1)?.sequence ?? state.sequence,
    draft: "",
    running,
    outbox,
    tally,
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
      const base = message.known ? state : { ...state, log: [], sequence: 0, strip: null };
      return {
        ...base,
        session: message.session,
        name: message.name,
        kind: message.kind,
        readOnly: state.readOnly || message.read_only,
        ...withEvents(base, message.events),
        running: message.running,
        tally: message.tally,
      };
    }
    case "earlier": {
      const first = state.log[0]?.sequence ?? 0;
      return { log: [...message.events.filter(({ sequence }) => sequence < first), ...state.log] };
    }
    case "logged":
      return withEvents(state, [message]);
    case "unstored": {
      const ending: P.Logged = { ...message, type: "logged", sequence: state.sequence + 0.5 };
      return { log: [...state.log, ending], draft: "", running: null };
    }
    case "draft":
      return { draft: message.text };
    case "strip":
      return message.sequence < (state.strip?.sequence ?? 0) ? {} : { strip: message };
    case "offers":
      return { offers: message.offers };
    case "models":
      return { models: message };
    case "found":
      return { found: message };
    case "rows":
      return { rows: message.rows };
    case "items":
      return { items: { ...state.items, [message.batch]: message.items } };
    case "routines":
      return { routines: message.routines };
    case "saved":
      return { saved: message, refusal: null };
    case "refusal":
      return { refusal: message };
    default:
      return {};
  }
}

/** The model's own question, if one waits. */
export function openQuestion({ log, running }: State): P.Question | null {
  const last = log.at(-1)?.event;
  return running && last?.kind === "question" && last.topic === "ask" ? last : null;
}
