// Giving tabs back. Ungrouping always comes first: a group that is closed while it lives leaves
// a Saved Tab Group chip behind.
import { closePromptWindow, updateBadge } from "./attention";
import { editing, inTurn, liveGroup, liveTab } from "./editing";
import { paint } from "./groups";
import { unregisterAll } from "./injecting";
import { depart } from "./membership";
import { save, topDocument } from "./mirror";
import { holdsUnsentInput } from "./pages";
import { formers, type Home, type Member, membersOf, sessions } from "./state";

type Returning = Member & { home: Home };

export async function ungroup(tabId: number): Promise<void> {
  const tab = await liveTab(tabId);
  if (tab && tab.groupId >= 0) await editing(() => chrome.tabs.ungroup(tabId));
}

async function restorePlaces(returning: Returning[]): Promise<void> {
  const tabs = await Promise.all(returning.map((member) => liveTab(member.tabId)));
  if (returning.every(({ home }, i) => !home.pinned && tabs[i]?.index === home.index)) return;
  // With all of them out of the way, each index means what it meant when they joined.
  for (const { tabId } of returning) await editing(() => chrome.tabs.move(tabId, { index: -1 }));
  for (const { tabId, home } of returning) {
    if (home.pinned) await editing(() => chrome.tabs.update(tabId, { pinned: true }));
    await editing(() => chrome.tabs.move(tabId, { index: home.index }));
    // Landing inside a group joins it.
    if ((await liveTab(tabId))?.groupId !== home.group?.id) await ungroup(tabId);
  }
}

async function restoreGroups(returning: Returning[]): Promise<void> {
  const remade = new Map<number, number>();
  for (const { tabId: tabIds, home } of returning) {
    const { group, windowId } = home;
    if (!group) continue;
    const before = group.id;
    const live = await liveGroup(remade.get(before) ?? before);
    const where = live ? { groupId: live.id } : { createProperties: { windowId } };
    group.id = await editing(() => chrome.tabs.group({ tabIds, ...where }));
    remade.set(before, group.id);
    // Taking its last tab had ended the user's group.
    const look = { title: group.title, color: group.color };
    if (!live) await editing(() => chrome.tabGroups.update(group.id, look));
  }
}

async function disposable(member: Member): Promise<boolean> {
  return member.openedByAgent && !member.seenByUser && !(await holdsUnsentInput(member));
}

export function release(id: string, closing: boolean): Promise<void> {
  return inTurn(async () => {
    const session = sessions.get(id);
    if (!session) return;
    await paint(session);
    const leaving = membersOf(id);
    const close = await Promise.all(leaving.map((member) => closing && disposable(member)));
    for (const member of leaving) {
      member.document = await topDocument(member.tabId);
      member.moving = true;
      if (member.grouped) await ungroup(member.tabId);
    }
    session.groups = {};
    const returning: Returning[] = [];
    for (const [i, member] of leaving.entries()) {
      const tab = await liveTab(member.tabId);
      if (!tab) continue;
      const { home, grouped } = member;
      if (close[i]) await editing(() => chrome.tabs.remove(member.tabId));
      else if (grouped && home?.windowId === tab.windowId) returning.push({ ...member, home });
    }
    returning.sort((a, b) => a.home.index - b.home.index);
    try {
      await restorePlaces(returning);
      await restoreGroups(returning);
    } finally {
      for (const member of membersOf(id)) depart(member, !closing);
      if (closing) {
        forgetSession(id);
        updateBadge();
        await closePromptWindow(session);
      }
      await save();
    }
  });
}

function forgetSession(id: string): void {
  for (const [tabId, former] of formers) if (former.member.session === id) formers.delete(tabId);
  sessions.delete(id);
  if (!sessions.size) void unregisterAll();
}
