// How tabs join and leave sessions.
import { inTurn, liveGroup, liveTab } from "./editing";
import { putInGroup, repaint } from "./groups";
import { save, topDocument } from "./mirror";
import { dismissPages } from "./pages";
import {
  changed,
  formers,
  formersOf,
  type Home,
  type Member,
  members,
  membersOf,
  ownerOfGroup,
  sessionOf,
} from "./state";

const AGENT_OPENED_WITHIN_MS = 2000;

function keepLoaded(tabId: number, keep: boolean): void {
  // It fails only if the tab has just closed.
  chrome.tabs.update(tabId, { autoDiscardable: !keep }).catch(() => {});
}

export function admit(session: string, tabId: number, traits: Partial<Member>): Member {
  const current = members.get(tabId);
  if (current?.session === session) return Object.assign(current, traits);
  if (current) depart(current, false);
  const former = formers.get(tabId)?.member;
  formers.delete(tabId);
  const member: Member = {
    key: crypto.randomUUID(),
    home: null,
    openedByAgent: false,
    seenByUser: false,
    grouped: false,
    ...(former?.session === session ? former : {}),
    document: "",
    loadError: null,
    abortedUrl: "",
    touched: false,
    strayed: false,
    fromForm: former?.fromForm ?? false,
    navigating: false,
    frozen: false,
    lastActedAt: 0,
    admittedOrigins: [],
    moving: false,
    tabId,
    session,
    ...traits,
  };
  members.set(tabId, member);
  // Its old session still has to be able to say where it went.
  if (former && former.session !== session) remember(former);
  keepLoaded(tabId, true);
  changed(session);
  void repaint();
  return member;
}

/** Filed under the negative id, since the tab's own id now belongs to its new session. */
function remember(member: Member): void {
  formers.set(-member.tabId, { member, untouched: false });
}

export function depart(member: Member, untouched: boolean): void {
  members.delete(member.tabId);
  formers.set(member.tabId, {
    member: { ...member, grouped: false, admittedOrigins: [], abortedUrl: "" },
    untouched,
  });
  dismissPages(member.tabId);
  keepLoaded(member.tabId, false);
  changed(member.session);
  void repaint();
}

export function forget(tabId: number): void {
  const known = [members.get(tabId), formers.get(tabId)?.member, formers.get(-tabId)?.member];
  members.delete(tabId);
  formers.delete(tabId);
  formers.delete(-tabId);
  for (const member of known) if (member) changed(member.session);
  if (known[0]) void repaint();
}

/** Groups a member that was admitted with `moving` set. */
export function place(member: Member): Promise<void> {
  return inTurn(async () => {
    try {
      if (members.get(member.tabId) === member) await putInGroup(sessionOf(member.session), member);
      member.document ||= await topDocument(member.tabId);
    } finally {
      member.moving = false;
    }
    await recheck(member.tabId);
    changed(member.session);
    await save();
  });
}

/** Applies the tab's live group, for when its events were missed or ignored. */
async function recheck(tabId: number): Promise<void> {
  const tab = await liveTab(tabId);
  if (!tab) forget(tabId);
  else if (members.get(tabId)?.grouped !== false) groupChanged(tabId, tab.groupId);
}

/** Only a group's id counts, never its title. */
export function groupChanged(tabId: number, groupId: number): void {
  const member = members.get(tabId);
  if (member?.moving) return;
  const owner = ownerOfGroup(groupId);
  if (owner !== undefined) admit(owner, tabId, { grouped: true });
  else if (member?.grouped) depart(member, false);
}

export function tabReplaced(addedId: number, removedId: number): void {
  const former = formers.get(removedId);
  if (former) formers.set(addedId, { ...former, member: { ...former.member, tabId: addedId } });
  formers.delete(removedId);
  const member = members.get(removedId);
  if (!member) return;
  members.delete(removedId);
  members.set(addedId, Object.assign(member, { tabId: addedId, document: "" }));
  changed(member.session);
}

/** `openerTabId` would name the user's active tab; only webNavigation knows the real opener. */
export function tabOpenedBy(sourceTabId: number, tabId: number): void {
  const source = members.get(sourceTabId);
  if (!source) return;
  const openedByAgent = Date.now() - source.lastActedAt < AGENT_OPENED_WITHIN_MS;
  void place(
    admit(source.session, tabId, { openedByAgent, moving: true, touched: source.touched }),
  );
}

async function homeOf(tab: chrome.tabs.Tab): Promise<Home> {
  const group = ownerOfGroup(tab.groupId) === undefined ? await liveGroup(tab.groupId) : null;
  return {
    windowId: tab.windowId,
    index: tab.index,
    pinned: tab.pinned,
    group: group && { id: group.id, title: group.title ?? "", color: group.color },
  };
}

async function leftAlone(session: string): Promise<number[]> {
  const tabIds = [];
  for (const { member, untouched } of formersOf(session)) {
    const tab = untouched ? await liveTab(member.tabId) : null;
    if (tab?.groupId === (member.home?.group?.id ?? -1)) tabIds.push(member.tabId);
  }
  return tabIds;
}

/** Returns the key of each chosen tab, or an empty key for one that cannot join. */
export async function join(session: string, chosen: number[]): Promise<string[]> {
  const { incognito } = sessionOf(session).declared;
  // A new message hands back whatever the user had touched.
  for (const member of membersOf(session)) member.touched = false;
  changed(session);
  // Every home is noted before any tab moves, since grouping one shifts the others.
  const arrivals = await inTurn(async () => {
    const found: Member[] = [];
    for (const tabId of new Set([...chosen, ...(await leftAlone(session))])) {
      const tab = await liveTab(tabId);
      if (tab?.incognito !== incognito || members.get(tabId)?.session === session) continue;
      const home = members.get(tabId)?.home ?? (await homeOf(tab));
      const seen = tab.active ? { seenByUser: true } : {};
      found.push(admit(session, tabId, { home, moving: true, ...seen }));
    }
    return found;
  });
  await Promise.all(arrivals.map(place));
  return chosen.map((tabId) => {
    const member = members.get(tabId);
    return member?.session === session ? member.key : "";
  });
}

/** After a restart of the worker: keeps what is still true and finishes what was cut short. */
export async function readopt(): Promise<void> {
  for (const [tabId, former] of formers) {
    const document = await topDocument(Math.abs(tabId));
    if (!(await liveTab(Math.abs(tabId)))) formers.delete(tabId);
    else if (document !== former.member.document) former.untouched = false;
  }
  for (const member of [...members.values()]) {
    member.document = await topDocument(member.tabId);
    if (member.moving) await place(member).catch(console.warn);
    else await recheck(member.tabId);
  }
  for (const tab of await chrome.tabs.query({})) {
    if (tab.id !== undefined && !members.has(tab.id)) groupChanged(tab.id, tab.groupId);
  }
}
