import type { Command, Handlers } from "../shared/ports";
import type { CommandAnswers, Declare, ShowTab } from "../shared/protocol";
import { perform, recall } from "./actions";
import { updateBadge, updatePromptWindow } from "./attention";
import { capture, noteSwitch } from "./capture";
import { editing, inTurn } from "./editing";
import { repaint } from "./groups";
import { join } from "./membership";
import { noteLandmarks } from "./mirror";
import { askPage, mapFrames } from "./queries";
import { release } from "./release";
import { listTabs } from "./roster";
import { changed, gate, members, sessions } from "./state";

/** Tabs that we are bringing to the front, which does not mean that the user looked at them. */
const shownByUs = new Set<number>();

export function tabActivated(tabId: number): boolean {
  noteSwitch();
  const member = members.get(tabId);
  if (shownByUs.delete(tabId) || !member) return false;
  member.seenByUser = true;
  return true;
}

async function showTab({ session, tab, for_user }: ShowTab): Promise<void> {
  const { tabId } = gate(session, tab);
  const { active, windowId } = await chrome.tabs.get(tabId);
  if (!active && !for_user) shownByUs.add(tabId);
  if (!active) await editing(() => chrome.tabs.update(tabId, { active: true }));
  if (for_user) await chrome.windows.update(windowId, { focused: true });
}

async function declare(declared: Declare): Promise<void> {
  const known = sessions.get(declared.session);
  const session = known ?? { declared, color: declared.color, groups: {}, promptWindow: null };
  session.declared = declared;
  sessions.set(declared.session, session);
  updateBadge();
  void noteLandmarks();
  void repaint();
  void inTurn(() => updatePromptWindow(session));
}

async function retain(kept: string[]): Promise<void> {
  for (const id of sessions.keys()) if (!kept.includes(id)) await release(id, true);
}

const nothing = () => ({});

const HANDLERS: Handlers<Command, CommandAnswers> = {
  retain: (command) => retain(command.sessions).then(nothing),
  declare: (command) => declare(command).then(nothing),
  join: async (command) => ({ keys: await join(command.session, command.tab_ids) }),
  list_access: async () => ({ origins: (await chrome.permissions.getAll()).origins ?? [] }),
  list_tabs: listTabs,
  release: (command) => release(command.session, command.closing).then(nothing),
  show_tab: (command) => showTab(command).then(nothing),
  hand_back: ({ session, tab }) => {
    gate(session, tab).touched = false;
    changed(session);
    return {};
  },
  capture,
  ask_page: askPage,
  map_frames: mapFrames,
  perform,
  recall,
};

export async function execute(command: Command): Promise<unknown> {
  return HANDLERS[command.op](command as never);
}
