// The real tab groups: one for each session and window, with its title and colour.
import type { Declare } from "../shared/protocol";
import { editing, inTurn, liveGroup, liveTab } from "./editing";
import { save } from "./mirror";
import { type Color, changed, type Member, membersOf, type Session, sessions } from "./state";

const COLORS: Color[] = ["blue", "red", "yellow", "green", "pink", "purple", "cyan", "orange"];
const MARKS: Record<Declare["status"], string> = {
  idle: "",
  running: "⌛ ",
  waiting: "✋ ",
  done: "✅ ",
  failed: "❌ ",
};

async function nextColor(): Promise<Color> {
  const { lastColor = -1 } = await chrome.storage.session.get<{ lastColor?: number }>("lastColor");
  const used = new Set<string>((await chrome.tabGroups.query({})).map((group) => group.color));
  const round = [...COLORS.slice(lastColor + 1), ...COLORS.slice(0, lastColor + 1)];
  const color = round.find((candidate) => !used.has(candidate)) ?? round[0] ?? "blue";
  await chrome.storage.session.set({ lastColor: COLORS.indexOf(color) });
  return color;
}

async function liveGroups(session: Session): Promise<chrome.tabGroups.TabGroup[]> {
  const groups = await Promise.all(Object.keys(session.groups).map((id) => liveGroup(Number(id))));
  return groups.filter((group) => group !== null);
}

function titleOf({ declared }: Session): string {
  const several = [...sessions.keys()].filter((id) => membersOf(id).length).length > 1;
  const name = several && declared.name ? ` · ${declared.name}` : "";
  return `${MARKS[declared.status]}Tabwitness${name}`;
}

/** Whatever differs from what we last painted is the user's choice, and stays. */
export async function paint(session: Session): Promise<void> {
  for (const group of await liveGroups(session)) {
    const painted = session.groups[group.id];
    if (!painted) continue;
    if (group.color !== painted.color) {
      painted.color = session.color = group.color;
      changed(session.declared.session);
    }
    const title = titleOf(session);
    if (group.title !== painted.title || title === painted.title) continue;
    await editing(() => chrome.tabGroups.update(group.id, { title }));
    painted.title = title;
    await save();
  }
}

export function repaint(): Promise<void> {
  return inTurn(async () => {
    // A group can close between two calls, and then there is nothing to paint.
    for (const session of sessions.values()) await paint(session).catch(console.warn);
  });
}

/** Puts a member in its session's group in its window. Call it within `inTurn`. */
export async function putInGroup(session: Session, member: Member): Promise<void> {
  const tab = await liveTab(member.tabId);
  if (!tab || !session.declared.grouped) return;
  const { windowId } = tab;
  // A popup window cannot hold a group; its tab is a member all the same.
  if ((await chrome.windows.get(windowId)).type !== "normal") return;
  const tabIds = member.tabId;
  const group = (await liveGroups(session)).find((live) => live.windowId === windowId);
  if (group) {
    await editing(() => chrome.tabs.group({ tabIds, groupId: group.id }));
  } else {
    session.color ??= await nextColor();
    const look = { title: titleOf(session), color: session.color };
    const id = await editing(() => chrome.tabs.group({ tabIds, createProperties: { windowId } }));
    session.groups[id] = look;
    await editing(() => chrome.tabGroups.update(id, look));
  }
  member.grouped = true;
}

/** The user can drag one of a session's groups into the window of another. */
export function mergeGroups(session: Session): Promise<void> {
  return inTurn(async () => {
    const windows = (await liveGroups(session)).map((group) => group.windowId);
    if (new Set(windows).size === windows.length) return;
    for (const member of membersOf(session.declared.session)) {
      member.moving = true;
      await putInGroup(session, member).finally(() => {
        member.moving = false;
      });
    }
  });
}

/** Chrome freezes the tabs of a collapsed group, and a frozen tab answers nothing. */
export async function expand(tab: chrome.tabs.Tab): Promise<void> {
  if (tab.groupId < 0) return;
  await editing(() => chrome.tabGroups.update(tab.groupId, { collapsed: false }));
}
