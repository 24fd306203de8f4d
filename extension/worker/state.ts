// The authority on membership. These maps are the truth; mirror.ts only copies them.
import { Failure } from "../shared/failure";
import type { Declare } from "../shared/protocol";

export type Color = NonNullable<Declare["color"]>;

export interface Session {
  declared: Declare;
  color: Color | null;
  /** Every group we made for it, with what we last painted, so that the user's edits show. */
  groups: Record<number, { title: string; color: Color }>;
  promptWindow: number | null;
}

/** Where a tab was before it joined. */
export interface Home {
  windowId: number;
  index: number;
  pinned: boolean;
  group: { id: number; title: string; color: Color } | null;
}

export interface Member {
  key: string;
  tabId: number;
  session: string;
  home: Home | null;
  openedByAgent: boolean;
  seenByUser: boolean;
  /** The user has typed or clicked in it, so it is theirs until they hand it back. */
  touched: boolean;
  /** We are moving it, so its group events are ours and not the user's. */
  moving: boolean;
  grouped: boolean;
  document: string;
  loadError: string | null;
  /** The address of the last load that gave no page. */
  abortedUrl: string;
  fromForm: boolean;
  /** A page or a redirect brought it to this document, and not the user. */
  strayed: boolean;
  navigating: boolean;
  frozen: boolean;
  lastActedAt: number;
  admittedOrigins: string[];
}

/** A former member. It keeps its key if it comes back to the same session. */
export interface Former {
  member: Member;
  /** We released it, and the user has not navigated or regrouped it since. */
  untouched: boolean;
}

export const sessions = new Map<string, Session>();
export const members = new Map<number, Member>();
export const formers = new Map<number, Former>();

export function sessionOf(id: string): Session {
  const session = sessions.get(id);
  if (!session) throw new Failure("handler_failed", "The browser does not know this session.");
  return session;
}

export const membersOf = (session: string): Member[] =>
  [...members.values()].filter((member) => member.session === session);

export const formersOf = (session: string): Former[] =>
  [...formers.values()].filter((former) => former.member.session === session);

export const findMember = (session: string, key: string | null): Member | undefined =>
  membersOf(session).find((member) => member.key === key);

export function ownerOfGroup(groupId: number): string | undefined {
  return [...sessions].find(([, session]) => groupId in session.groups)?.[0];
}

/** The membership gate. It is synchronous: call it with no `await` before the dispatch. */
export function gate(session: string, key: string): Member {
  const member = findMember(session, key);
  if (member) return member;
  throw formersOf(session).some((former) => former.member.key === key)
    ? new Failure("not_member", "The tab has left the group.")
    : new Failure("target_missing", "The tab is closed.");
}

type Observer = (session: string, minor: boolean) => void;

const observers = new Set<Observer>();

export function onChange(observer: Observer): () => void {
  observers.add(observer);
  return () => observers.delete(observer);
}

/** A `minor` change has no bearing on which page may be asked, so the host need not list again. */
export function changed(session: string, minor = false): void {
  for (const observer of [...observers]) observer(session, minor);
}

/** Resolves at the next change to any session, or after `ms`. */
export function nextChange(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      stop();
      clearTimeout(timer);
      resolve();
    };
    const stop = onChange(done);
    const timer = setTimeout(done, ms);
  });
}
