// Chrome captures a window's active tab, whichever that is at the instant. So a picture is kept only
// if the member was active before and after, with no switch and no navigation in between.
import { Failure } from "../shared/failure";
import type { Capture, Picture } from "../shared/protocol";
import { sleep } from "./editing";
import { topDocument } from "./mirror";
import { gate } from "./state";

/** Chrome allows two captures a second. */
const SPACING_MS = 520;
let nextAllowed = 0;
let switches = 0;

export function noteSwitch(): void {
  switches++;
}

export async function capture({ session, tab, document }: Capture): Promise<Picture> {
  if (!(await chrome.permissions.contains({ origins: ["<all_urls>"] }))) return { base64: null };
  const wait = nextAllowed - Date.now();
  nextAllowed = Math.max(nextAllowed, Date.now()) + SPACING_MS;
  if (wait > 0) await sleep(wait);
  const before = switches;
  const showing = async () => {
    const { active, windowId, id = 0 } = await chrome.tabs.get(gate(session, tab).tabId);
    if (!active || switches !== before || (await topDocument(id)) !== document) {
      throw new Failure(
        "generation_changed",
        "The tab did not stay in front, so no picture was kept.",
      );
    }
    return windowId;
  };
  const windowId = await showing();
  gate(session, tab);
  const hidden = sleep(5000).then(() => null);
  const picture = await Promise.race([
    chrome.tabs.captureVisibleTab(windowId, { format: "jpeg", quality: 90 }),
    hidden,
  ]);
  if (!picture)
    throw new Failure(
      "observer_stale",
      "The window is covered or minimised. Ask the user to show it.",
    );
  await showing();
  return { base64: picture.replace(/.*?,/, "") };
}
