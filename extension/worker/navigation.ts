// Follows each member's top frame from one document to the next.
import { changed, formers, type Member, members } from "./state";

type Details = { tabId: number; frameId: number; documentLifecycle?: string };

const expected = new WeakMap<Member, number>();

/** A page or one of our own calls knows of a navigation a moment before Chrome reports it. */
export function expectNavigation(member: Member, ms: number): void {
  if (member.navigating) return;
  expected.set(member, Date.now() + ms);
  changed(member.session);
}

export function isNavigating(member: Member, tab?: chrome.tabs.Tab): boolean {
  const pending = tab?.status === "loading" && tab.pendingUrl !== undefined;
  return pending || member.navigating || Date.now() < (expected.get(member) ?? 0);
}

function update({ tabId, frameId }: Details, news: Partial<Member>): void {
  if (frameId !== 0) return;
  const former = formers.get(tabId);
  if (former) {
    former.untouched = false;
    changed(former.member.session);
  }
  const member = members.get(tabId);
  if (!member) return;
  expected.delete(member);
  Object.assign(member, news);
  changed(member.session);
}

export function navigationBegan(details: Details): void {
  update(details, { navigating: true });
}

export function navigationCommitted(
  details: chrome.webNavigation.WebNavigationTransitionCallbackDetails,
): void {
  const { transitionType, transitionQualifiers, documentId } = details;
  const kept = transitionType === "reload" && members.get(details.tabId)?.fromForm === true;
  const fromForm =
    (kept || transitionType === "form_submit") && !transitionQualifiers.includes("server_redirect");
  const byUser =
    !/^(link|form_submit)$/.test(transitionType) ||
    transitionQualifiers.some((how) => how === "from_address_bar" || how === "forward_back");
  const strayed = !byUser && !members.get(details.tabId)?.touched;
  update(details, { navigating: false, loadError: null, document: documentId, fromForm, strayed });
}

export function navigationFailed(details: Details & { error: string; url: string }): void {
  const member = members.get(details.tabId);
  // Chrome also reports the old document's unfinished load when a new navigation cuts it off.
  if (details.error === "net::ERR_ABORTED" && member && !member.navigating) return;
  update(details, { navigating: false, loadError: details.error, abortedUrl: details.url });
}

export function addressChanged(details: Details): void {
  update(details, { navigating: false, loadError: null });
}
