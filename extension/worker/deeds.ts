// Everything that acts. Each deed is prepared first; only its last, gated call has an effect.
import { Failure } from "../shared/failure";
import type { Outcome, Perform, Revisit, Ticket } from "../shared/protocol";
import { editing, liveTab, sleep } from "./editing";
import { admitOrigin, registerFor } from "./injecting";
import { admit, forget, place } from "./membership";
import { expectNavigation } from "./navigation";
import { type Page, pageOf, pagesOf, send } from "./pages";
import { ungroup } from "./release";
import { changed, gate, type Member, membersOf, sessionOf } from "./state";

const LOAD_STARTS_MS = 1000;
const GROUPING_MS = 500;

/** Throws only if it is not known whether it ran. */
export type Prepared = () => Promise<Outcome>;

const ran = (tab: string): Outcome => ({ ran: true, problem: null, tab });

/** A tabs call that fails has done nothing. */
function viaChrome(ticket: Ticket, call: () => Promise<Outcome>): Prepared {
  return () =>
    editing(call, ticket.expires_ms).catch((error) => ({
      ran: false,
      problem: { code: error.code ?? "handler_failed", message: error.message },
      tab: null,
    }));
}

async function windowFor(session: string): Promise<number | undefined> {
  const { window, incognito } = sessionOf(session).declared;
  const usable = (await chrome.windows.getAll({ windowTypes: ["normal"] })).filter(
    (candidate) => candidate.incognito === incognito,
  );
  const tabs = await Promise.all(membersOf(session).map((member) => liveTab(member.tabId)));
  const wanted = [...tabs.map((tab) => tab?.windowId), window];
  const found = wanted.find((id) => usable.some((candidate) => candidate.id === id));
  return found ?? (usable.find((candidate) => candidate.focused) ?? usable[0])?.id;
}

async function openTab(session: string, url: string, windowId: number | undefined) {
  const { incognito } = sessionOf(session).declared;
  const tab =
    windowId === undefined
      ? (await chrome.windows.create({ url, incognito, focused: false }))?.tabs?.[0]
      : await chrome.tabs.create({ url, windowId, active: false });
  if (tab?.id === undefined) throw new Failure("handler_failed", "Chrome opened no tab.");
  const member = admit(session, tab.id, { openedByAgent: true, moving: true });
  admitOrigin(member, url);
  // A drag can hold the grouping up for long, and the tab is a member already.
  await Promise.race([place(member).catch(console.warn), sleep(GROUPING_MS)]);
  return ran(member.key);
}

async function closeTab(member: Member): Promise<Outcome> {
  member.moving = true;
  await ungroup(member.tabId);
  await chrome.tabs.remove(member.tabId);
  forget(member.tabId);
  return ran(member.key);
}

/** `tabs.goBack` skips the pages that were left without a real click, so the page does it. */
async function revisit(member: Member, deed: Revisit, ticket: Ticket): Promise<Prepared> {
  const page = await pageOf(member, 0, deed.document).catch((error) => {
    if (error.code === "no_access") return null;
    throw error;
  });
  const calls = {
    back: chrome.tabs.goBack,
    forward: chrome.tabs.goForward,
    reload: chrome.tabs.reload,
  };
  const travel = page
    ? () => send(page, { op: "travel", ticket, to: deed.to })
    : viaChrome(ticket, () => calls[deed.to](member.tabId).then(() => ran(member.key)));
  return () => {
    expectNavigation(member, LOAD_STARTS_MS);
    return travel();
  };
}

/** A page that does not answer has hung, and leaving it is the way out. */
async function requireLeave(member: Member, confirm: boolean): Promise<void> {
  const asked = pagesOf(member.tabId).map((page) =>
    send(page, { op: "check_leaving", confirm }, 1000).catch(() => null),
  );
  if ((await Promise.all(asked)).some((answer) => answer?.objects)) {
    const question = 'The page asks "Leave site? Changes you made may not be saved."';
    throw new Failure("rejected", `${question} It was declined; "confirm": true leaves.`);
  }
}

/** A frame cannot tell that its parent has put something over it. */
async function requireUncovered(page: Page): Promise<void> {
  const { tabId, frame: frameId, slot } = page;
  if (!slot) return;
  const frame = await chrome.webNavigation.getFrame({ tabId, frameId });
  const parent = pagesOf(tabId).find(({ document }) => document === frame?.parentDocumentId);
  if (!parent) return;
  await requireUncovered(parent);
  await send(parent, { op: "aim_at_frame", slot });
}

export async function prepare({ session, ticket, deed }: Perform): Promise<Prepared> {
  if (deed.kind === "open_tab") {
    const [windowId] = await Promise.all([windowFor(session), registerFor(deed.url)]);
    return viaChrome(ticket, () => openTab(session, deed.url, windowId));
  }
  const member = gate(session, deed.tab);
  if (deed.kind !== "operate") await requireLeave(member, deed.confirm);
  switch (deed.kind) {
    case "load":
      await registerFor(deed.url);
      return viaChrome(ticket, async () => {
        expectNavigation(gate(session, deed.tab), LOAD_STARTS_MS);
        admitOrigin(member, deed.url);
        await chrome.tabs.update(member.tabId, { url: deed.url });
        return ran(member.key);
      });
    case "revisit":
      if (deed.to === "reload") await registerFor((await liveTab(member.tabId))?.url ?? "");
      return revisit(member, deed, ticket);
    case "close_tab":
      return viaChrome(ticket, () => closeTab(gate(session, deed.tab)));
    case "operate": {
      const page = await pageOf(member, deed.frame, deed.document);
      // A message to a frozen tab is queued, and would fire whenever the tab thaws.
      if (member.frozen)
        throw new Failure("observer_stale", "Chrome has frozen the tab. Try again.");
      await Promise.all([requireUncovered(page), deed.onward && registerFor(deed.onward)]);
      return () => {
        member.lastActedAt = Date.now();
        if (member.loadError) changed(session);
        member.loadError = null;
        if (deed.frame === 0) admitOrigin(member, page.port.sender?.url ?? "");
        return send(page, deed.act);
      };
    }
  }
}
