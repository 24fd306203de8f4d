// Copies the maps to storage, and takes them back after a restart only on proof that this is the
// same browser run. Incognito sessions are never copied.
import { type Former, formers, type Member, members, type Session, sessions } from "./state";

interface Mirror {
  run: string;
  /** A few open tabs and their document ids, for when no member can vouch for the run. */
  landmarks: [number, string][];
  sessions: [string, Session][];
  members: Member[];
  formers: Former[];
}

export const identity = { profile: "", run: "" };

let landmarks: Mirror["landmarks"] = [];
let written = "";
let writing: Promise<void> = Promise.resolve();

export function save(): Promise<void> {
  const kept = (session: string) => sessions.get(session)?.declared.incognito === false;
  const mirror: Mirror = {
    run: identity.run,
    landmarks,
    sessions: [...sessions].filter(([id]) => kept(id)),
    members: [...members.values()]
      .filter((member) => kept(member.session))
      .map((member) => ({
        ...member,
        lastActedAt: 0,
        navigating: false,
        admittedOrigins: [],
        abortedUrl: "",
      })),
    formers: [...formers.values()].filter((former) => kept(former.member.session)),
  };
  const text = JSON.stringify(mirror);
  if (text !== written) writing = chrome.storage.local.set({ mirror });
  written = text;
  return writing;
}

export async function topDocument(tabId: number): Promise<string> {
  const frame = await chrome.webNavigation.getFrame({ tabId, frameId: 0 }).catch(() => null);
  return frame?.documentId ?? "";
}

/**
 * `storage.session` outlives the worker but not a reload of the extension. After a reload, a
 * document id or a group id that still matches its tab is the proof: both are random, and a
 * browser restart changes them all.
 */
async function isSameRun(mirror: Mirror): Promise<boolean> {
  if ((await chrome.storage.session.get("run")).run === mirror.run) return true;
  for (const [tabId, document] of mirror.landmarks) {
    if (document && document === (await topDocument(tabId))) return true;
  }
  const groups = mirror.sessions.flatMap(([, session]) => Object.keys(session.groups).map(Number));
  for (const member of [...mirror.members, ...mirror.formers.map((former) => former.member)]) {
    const tab = await chrome.tabs.get(member.tabId).catch(() => null);
    if (!tab) continue;
    if (groups.includes(tab.groupId)) return true;
    if (member.document && member.document === (await topDocument(member.tabId))) return true;
  }
  return false;
}

export async function noteLandmarks(): Promise<void> {
  const tabs = (await chrome.tabs.query({ discarded: false })).filter((tab) => !tab.incognito);
  const noted = tabs
    .slice(0, 4)
    .map(async ({ id = 0 }): Promise<[number, string]> => [id, await topDocument(id)]);
  landmarks = await Promise.all(noted);
  await save();
}

export async function load(): Promise<void> {
  const stored = await chrome.storage.local.get<{ profile?: string; mirror?: Mirror }>([
    "profile",
    "mirror",
  ]);
  identity.profile = stored.profile ?? crypto.randomUUID();
  const mirror = stored.mirror && (await isSameRun(stored.mirror)) ? stored.mirror : null;
  identity.run = mirror?.run ?? crypto.randomUUID();
  for (const [id, session] of mirror?.sessions ?? []) sessions.set(id, session);
  for (const member of mirror?.members ?? []) members.set(member.tabId, member);
  for (const former of mirror?.formers ?? []) formers.set(former.member.tabId, former);
  await Promise.all([
    chrome.storage.local.set({ profile: identity.profile }),
    chrome.storage.session.set({ run: identity.run }),
    noteLandmarks(),
  ]);
}
