// Chrome wakes a worker only for listeners that are registered in its first turn, so all of them
// are here, and each waits for the maps to be restored.
import { tabActivated } from "./commands";
import { mergeGroups, repaint } from "./groups";
import { connect, link, tellHost } from "./host";
import { documentCommitted, forgetAccess, unregisterAll } from "./injecting";
import { loadLedger } from "./ledger";
import { forget, groupChanged, readopt, tabOpenedBy, tabReplaced } from "./membership";
import { load, noteLandmarks, save } from "./mirror";
import {
  addressChanged,
  navigationBegan,
  navigationCommitted,
  navigationFailed,
} from "./navigation";
import { pageConnected } from "./pages";
import { addPanel, isPanel, tellPanel } from "./panels";
import { outdate, rosterOf } from "./roster";
import { changed, members, onChange, ownerOfGroup, sessions } from "./state";

const REPORT_AFTER_MS = 40;

const ready = load().then(loadLedger).then(unregisterAll).then(readopt);
void ready.then(connect);

function whenReady<A extends unknown[]>(listener: (...values: A) => unknown) {
  return (...values: A): void => void ready.then(() => listener(...values));
}

const unreported = new Set<string>();
onChange((session, minor) => {
  const sequence = minor ? null : outdate(session);
  if (sequence !== null) tellHost({ type: "stale", session, sequence });
  if (unreported.has(session)) return;
  unreported.add(session);
  setTimeout(async () => {
    unreported.delete(session);
    void save();
    if (sessions.has(session)) tellHost({ type: "roster", roster: await rosterOf(session) });
  }, REPORT_AFTER_MS);
});

/** Wakes an evicted worker when no panel or page holds a port to do it. */
function keepAlarm(): void {
  void chrome.alarms?.create("reconnect", { periodInMinutes: 0.5 });
}

function tabUpdated(tabId: number, change: chrome.tabs.OnUpdatedInfo): void {
  if (change.groupId !== undefined) groupChanged(tabId, change.groupId);
  const member = members.get(tabId);
  if (member && change.frozen !== undefined) member.frozen = change.frozen;
  const minor = Object.entries(change).every(
    ([what, value]) => what === "title" || what === "favIconUrl" || value === "complete",
  );
  if (member) changed(member.session, minor);
}

function allChanged(): void {
  for (const session of sessions.keys()) changed(session);
}

function groupArrived(group: chrome.tabGroups.TabGroup): void {
  const session = sessions.get(ownerOfGroup(group.id) ?? "");
  if (session) void mergeGroups(session).then(repaint);
}

const { tabs, tabGroups, webNavigation, runtime, permissions } = chrome;
tabs.onCreated.addListener(whenReady(({ id, groupId }) => id && groupChanged(id, groupId)));
tabs.onUpdated.addListener(whenReady(tabUpdated));
tabs.onRemoved.addListener(whenReady(forget));
tabs.onReplaced.addListener(whenReady(tabReplaced));
tabs.onActivated.addListener(whenReady(({ tabId }) => tabActivated(tabId) && save()));
tabs.onActivated.addListener(whenReady(allChanged));
tabGroups.onCreated.addListener(whenReady(groupArrived));
tabGroups.onUpdated.addListener(whenReady(groupArrived));
webNavigation.onCreatedNavigationTarget.addListener(
  whenReady(({ sourceTabId, tabId }) => tabOpenedBy(sourceTabId, tabId)),
);
webNavigation.onBeforeNavigate.addListener(whenReady(navigationBegan));
webNavigation.onCommitted.addListener(whenReady(navigationCommitted));
webNavigation.onCommitted.addListener(({ tabId, frameId, url }) => {
  if (frameId === 0) void documentCommitted(tabId, url);
});
webNavigation.onErrorOccurred.addListener(whenReady(navigationFailed));
webNavigation.onHistoryStateUpdated.addListener(whenReady(addressChanged));
webNavigation.onReferenceFragmentUpdated.addListener(whenReady(addressChanged));
permissions.onAdded.addListener(forgetAccess);
permissions.onAdded.addListener(keepAlarm);
permissions.onRemoved.addListener(forgetAccess);
permissions.onAdded.addListener(whenReady(allChanged));
permissions.onRemoved.addListener(whenReady(allChanged));
runtime.onStartup.addListener(whenReady(connect));
runtime.onInstalled.addListener(keepAlarm);
chrome.alarms?.onAlarm.addListener(whenReady(connect));

runtime.onConnect.addListener((port) => {
  if (port.name === "page") pageConnected(port, ready);
  else if (!isPanel(port)) port.disconnect();
  else {
    const id = addPanel(port, (panel, message) => tellHost({ type: "from_panel", panel, message }));
    tellPanel(id, link);
    void ready.then(connect).then(noteLandmarks);
  }
});

// Page scripts share a process with the page, and have no business with the mirror or the ledger.
chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" }).catch(console.warn);
void chrome.sidePanel.setPanelBehavior({ openPanelOnActionClick: true });
