// Commands that look at a page and change nothing.
import { Failure } from "../shared/failure";
import type { AskPage, ChildFrames, MapFrames, PageAnswer } from "../shared/protocol";
import { departure } from "./actions";
import { hasAccess, injectSchemas } from "./injecting";
import { isNavigating } from "./navigation";
import { pageOf, send } from "./pages";
import { gate, nextChange } from "./state";

const SLOT_MS = 300;

export async function askPage(command: AskPage): Promise<PageAnswer> {
  const { session, tab, request } = command;
  if (request.op === "settle") await departure(request.action);
  const page = await pageOf(gate(session, tab), command.frame, command.document);
  if (request.op === "resolve" && request.gesture.verb === "page_tool") {
    await injectSchemas(page.tabId, page.frame);
  }
  gate(session, tab);
  const answer = await send(page, request);
  // What a tab said after it left the group, or as it left the page, goes no further.
  const member = gate(session, tab);
  if (request.op === "perceive" && isNavigating(member)) {
    throw new Failure("generation_changed", "The page began to navigate while it was read.");
  }
  return { tab, frame: page.frame, document: page.document, answer };
}

/** Chrome cannot say which element holds a frame, so the parent posts each child its slot. */
export async function mapFrames(command: MapFrames): Promise<ChildFrames> {
  const member = gate(command.session, command.tab);
  const parent = await pageOf(member, command.frame, command.document);
  const all = (await chrome.webNavigation.getAllFrames({ tabId: member.tabId })) ?? [];
  const children = await Promise.all(
    all
      .filter((frame) => frame.parentDocumentId === command.document)
      .map(async ({ frameId, documentId, url }) => {
        const reachable = url.startsWith("about:") || (await hasAccess(url));
        const page = reachable ? await pageOf(member, frameId, documentId).catch(() => null) : null;
        return { frame: frameId, document: documentId, url, page };
      }),
  );
  const unplaced = () => children.filter(({ page }) => page?.slot === null).length;
  if (unplaced()) {
    gate(command.session, command.tab);
    await send(parent, { op: "announce_frames" });
    const deadline = Date.now() + SLOT_MS;
    while (unplaced() && Date.now() < deadline) await nextChange(20);
  }
  return { frames: children.map(({ page, ...frame }) => ({ ...frame, slot: page?.slot ?? null })) };
}
