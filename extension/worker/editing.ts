// Chrome refuses every tab and group edit while the user drags a tab.

const LONGEST_DRAG_MS = 60_000;

export const sleep = (ms: number): Promise<void> => new Promise((done) => setTimeout(done, ms));

export async function editing<T>(
  edit: () => Promise<T>,
  deadline = Date.now() + LONGEST_DRAG_MS,
): Promise<T> {
  for (;;) {
    try {
      return await edit();
    } catch (error) {
      if (!String(error).includes("cannot be edited") || Date.now() + 100 > deadline) throw error;
      await sleep(100);
    }
  }
}

let queue: Promise<unknown> = Promise.resolve();

/** Group edits take several calls each, and two that interleave would make two groups. */
export function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const result = queue.then(work);
  queue = result.catch((error) => console.warn(error));
  return result;
}

export const liveTab = (tabId: number): Promise<chrome.tabs.Tab | null> =>
  chrome.tabs.get(tabId).catch(() => null);

export const liveGroup = (groupId: number): Promise<chrome.tabGroups.TabGroup | null> =>
  groupId < 0 ? Promise.resolve(null) : chrome.tabGroups.get(groupId).catch(() => null);
