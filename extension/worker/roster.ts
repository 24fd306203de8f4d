// Lists a session's members as Chrome has them now.
import type { Member as Listed, ListTabs, Roster } from "../shared/protocol";
import { editing, liveTab, sleep } from "./editing";
import { expand } from "./groups";
import { hasAccess } from "./injecting";
import { expectNavigation, isNavigating } from "./navigation";
import { findMember, formersOf, type Member, membersOf, nextChange, sessions } from "./state";

const RECHECK_MS = 50;
let sequence = 0;
/** Sessions whose last roster still holds, so that the host need not ask again. */
const current = new Set<string>();

/** The sequence up to which the session's rosters have just become stale, unless they were. */
export const outdate = (session: string): number | null =>
  current.delete(session) ? sequence : null;

/** Chrome names the file only with the optional `downloads` permission. */
async function downloadFrom(url: string): Promise<string | null> {
  const search = { startedAfter: new Date(Date.now() - 5000).toISOString() };
  for (let tries = 0; chrome.downloads && tries < 20; tries++) {
    const found = (await chrome.downloads.search(search)).find(
      (item) => item.url === url || item.finalUrl === url,
    );
    if (found?.filename) return found.filename.replace(/.*[\\/]/, "");
    await sleep(25);
  }
  return null;
}

const downloads = new WeakMap<Member, { url: string; name: Promise<string | null> }>();

function downloadOf(member: Member): Promise<string | null> | null {
  const url = member.abortedUrl;
  if (member.loadError !== "net::ERR_ABORTED") downloads.delete(member);
  else if (downloads.get(member)?.url !== url)
    downloads.set(member, { url, name: downloadFrom(url) });
  return downloads.get(member)?.name ?? null;
}

async function describe(member: Member): Promise<Listed | null> {
  const [tab, frame] = await Promise.all([
    liveTab(member.tabId),
    chrome.webNavigation.getFrame({ tabId: member.tabId, frameId: 0 }).catch(() => null),
  ]);
  if (!tab) return null;
  member.frozen = tab.frozen;
  // The address and the document come from one call, so they belong together.
  const url = frame?.url || tab.url || tab.pendingUrl || "about:blank";
  return {
    key: member.key,
    url,
    title: tab.url === url ? (tab.title ?? "") : "",
    document: frame?.documentId ?? "",
    navigating: isNavigating(member, tab),
    asleep: tab.discarded || tab.frozen,
    load_error: member.loadError,
    from_form: member.fromForm,
    touched: member.touched,
    active: tab.active,
    strayed: member.strayed,
    download: await downloadOf(member),
    access: await hasAccess(url),
  };
}

export async function rosterOf(session: string): Promise<Roster> {
  const drawn = ++sequence;
  current.add(session);
  // A tab that rejoins while the members are described must not pass for closed.
  const wereAway = formersOf(session);
  const described = await Promise.all(membersOf(session).map(describe));
  return {
    session,
    sequence: drawn,
    color: sessions.get(session)?.color ?? null,
    members: described.filter(
      (listed): listed is Listed => !!findMember(session, listed?.key ?? ""),
    ),
    away: [...new Set([...wereAway, ...formersOf(session)].map(({ member }) => member.key))],
  };
}

async function wake(member: Member, tab: chrome.tabs.Tab): Promise<void> {
  if (tab.frozen) await expand(tab);
  else if (tab.discarded && !isNavigating(member, tab)) {
    expectNavigation(member, 1000);
    // Not `tabs.reload`, which would send a form again.
    await editing(() => chrome.tabs.update(member.tabId, { url: tab.url ?? "" }));
  }
}

/** Watches the one tab: with several waits at once, whole rosters would swamp the browser. */
async function awaitRest(session: string, key: string | null, deadline: number): Promise<void> {
  while (Date.now() < deadline) {
    const member = findMember(session, key);
    if (!member) return;
    if (!isNavigating(member)) {
      const tab = await liveTab(member.tabId);
      if (!tab || !(isNavigating(member, tab) || tab.frozen || tab.discarded)) return;
      await wake(member, tab);
    }
    await nextChange(RECHECK_MS);
  }
}

export async function listTabs({ session, await_tab, wait_ms }: ListTabs): Promise<Roster> {
  const deadline = Date.now() + wait_ms;
  for (;;) {
    const member = findMember(session, await_tab);
    if (member && isNavigating(member) && Date.now() < deadline) {
      await nextChange(RECHECK_MS);
      continue;
    }
    const roster = await rosterOf(session);
    const listed = roster.members.find(({ key }) => key === await_tab);
    if (!(listed?.navigating || listed?.asleep) || Date.now() >= deadline) return roster;
    await awaitRest(session, await_tab, deadline);
  }
}
