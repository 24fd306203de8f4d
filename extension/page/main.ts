// The page script: it answers a fixed set of requests from the worker.
import type { Handlers, PageRequest } from "../shared/ports";
import type { PageAnswers, Settle, Settled } from "../shared/protocol";
import { act, recallAction, requireDone, travel } from "./acting/actions";
import { endHover } from "./acting/hovering";
import { aimAt } from "./acting/pointer";
import { resolve } from "./acting/resolve";
import { leaveGroup, settle, watchLoad } from "./acting/settle";
import { hasUnsentInput } from "./acting/typing";
import { drawHiddenFrame } from "./drawing";
import { announceFrames, frameIn, onOwnSlot } from "./frames";
import { renewToken } from "./generation";
import { followExits, objectsToLeaving } from "./leaving";
import { connect, disconnect, post } from "./port";
import { highlight } from "./seeing/highlight";
import { awaitText, perceive } from "./seeing/perceive";
import { setMember, wake } from "./waiting";

declare global {
  /** Injecting the script again only wakes the copy that is there. */
  var tabwitnessConnect: (() => boolean) | undefined;
}

async function nothing(work: unknown): Promise<Record<string, never>> {
  await work;
  return {};
}

async function settleAndLookAhead({ action, wait_ms, ahead }: Settle): Promise<Settled> {
  await requireDone(action);
  const effects = await settle(wait_ms);
  const atRest = !effects.leaving && !effects.busy && document.readyState !== "loading";
  if (!ahead || !atRest) return { effects, ahead: null };
  const asked = ahead.op === "resolve" ? resolve(ahead) : perceive(ahead);
  // The host asks again, and hears of the failure in its proper place.
  return { effects, ahead: await asked.catch(() => null) };
}

const HANDLERS: Handlers<PageRequest, PageAnswers> = {
  perceive,
  resolve,
  act,
  travel,
  settle: settleAndLookAhead,
  await_text: (request) => nothing(awaitText(request)),
  highlight: (request) => nothing(highlight(request)),
  recall_action: recallAction,
  invalidate: () => nothing(renewToken()),
  announce_frames: () => nothing(announceFrames()),
  aim_at_frame: ({ slot }) => nothing(aimAt(frameIn(slot))),
  check_input: () => ({ present: hasUnsentInput() }),
  check_leaving: ({ confirm }) => ({ objects: objectsToLeaving(confirm) }),
};

const join = (): boolean =>
  connect({
    request: (request) => HANDLERS[request.op](request as never),
    tick() {
      if (document.hidden) drawHiddenFrame();
      wake();
    },
    membership(member) {
      setMember(member);
      renewToken();
      if (member) watchLoad();
      else {
        leaveGroup();
        endHover();
      }
    },
  });

/** Keys that only switch tab or window, or copy, are not the user taking over. */
function noteUser(event: Event): void {
  const { key, ctrlKey, metaKey, altKey } = event as KeyboardEvent;
  const passing =
    key !== undefined && (ctrlKey || metaKey || altKey || /^(Shift|Arrow|Page)/.test(key));
  if (event.isTrusted && !passing) post({ type: "touched" });
}

function start(): void {
  globalThis.tabwitnessConnect = join;
  let wasConnected = false;
  // A page in the back/forward cache must not look as if it could answer.
  addEventListener("pagehide", ({ isTrusted }) => {
    if (isTrusted) wasConnected = disconnect(true);
  });
  addEventListener("pageshow", ({ persisted, isTrusted }) => {
    if (!persisted || !isTrusted) return;
    // An injection can land while the page is cached, and the port that it opens is dead.
    if (disconnect(true) || wasConnected) join();
  });
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, noteUser, true);
  addEventListener("load", wake);
  document.addEventListener("readystatechange", wake);
  followExits(() => post({ type: "leaving" }));
  onOwnSlot((slot) => post({ type: "slot", slot }));
  join();
}

if (!globalThis.tabwitnessConnect?.()) start();
