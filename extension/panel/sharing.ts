// Which tabs go with the next message: the current one unless removed, and any that were added.
import { useEffect, useState } from "preact/hooks";
import { here } from "./connection";

export interface WebTab {
  id: number;
  url: string;
  title: string;
  current: boolean;
}

function useWebTabs(): WebTab[] {
  const [tabs, setTabs] = useState<WebTab[]>([]);
  useEffect(() => {
    const list = async () => {
      const all = await chrome.tabs.query({});
      setTabs(
        all.flatMap(({ id, url = "", title, active, windowId, incognito }) =>
          id !== undefined && /^https?:/.test(url) && incognito === here.incognito
            ? { id, url, title: title || url, current: active && windowId === here.window }
            : [],
        ),
      );
    };
    const events = [chrome.tabs.onActivated, chrome.tabs.onUpdated, chrome.tabs.onRemoved];
    for (const event of events) event.addListener(list);
    void list();
    return () => {
      for (const event of events) event.removeListener(list);
    };
  }, []);
  return tabs;
}

/** While a task runs, the user may be in any tab, so only those that they add go with a correction. */
export function useSharing(withCurrent: boolean) {
  const all = useWebTabs();
  const [added, setAdded] = useState<number[]>([]);
  const [removed, setRemoved] = useState<number[]>([]);
  const current = all.filter((tab) => withCurrent && tab.current && !removed.includes(tab.id));
  const shared = [
    ...new Set([...current, ...added.flatMap((id) => all.find((tab) => tab.id === id) ?? [])]),
  ];
  return {
    all,
    shared,
    toggle(tab: WebTab): void {
      const others = (ids: number[]) => ids.filter((id) => id !== tab.id);
      setAdded(shared.includes(tab) ? others(added) : [...added, tab.id]);
      setRemoved(shared.includes(tab) ? [...removed, tab.id] : others(removed));
    },
    /** A tab that was removed stays removed, so that it is not shared by oversight next time. */
    sent: () => setAdded([]),
  };
}
