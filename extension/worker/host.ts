// The native-messaging port. Chrome starts a host for it, and we reconnect whenever it closes.
import { problemOf } from "../shared/failure";
import type { HostFrame, LinkState, WorkerFrame } from "../shared/ports";
import type { Request } from "../shared/protocol";
import { execute } from "./commands";
import { identity } from "./mirror";
import { panelCount, tellPanel, tellPanels } from "./panels";

declare const PROTOCOL_VERSION: number;
declare const HOST_NAME: string;
declare const BUILD: string;

const RETRY_MS = [0, 250, 1000, 3000];
const STEADY_MS = 300;

export let link: LinkState = { type: "link", state: "connecting", detail: "" };
let port: chrome.runtime.Port | null = null;
let failures = 0;
let retry: number | undefined;

function setLink(state: LinkState["state"], detail = ""): void {
  link = { type: "link", state, detail };
  tellPanels(link);
}

export function tellHost(frame: WorkerFrame): void {
  if (link.state === "ready") port?.postMessage(frame);
}

async function answer(from: chrome.runtime.Port, { id, command }: Request): Promise<void> {
  const result = await execute(command).then(
    (answer) => ({ answer, problem: null }),
    (error) => ({ answer: null, problem: problemOf(error) }),
  );
  // A later host numbers its requests afresh, and must not get its predecessor's replies.
  if (port === from) from.postMessage({ type: "reply", id, ...result } satisfies WorkerFrame);
}

/** After an upgrade, an unpacked extension's folder is newer than the worker that runs. */
async function reloadInto(build: string): Promise<void> {
  const onDisk = await fetch("build.txt", { cache: "no-store" }).then((file) => file.text());
  if (onDisk === build) chrome.runtime.reload();
}

function brand(): string {
  const { userAgentData } = navigator as { userAgentData?: { brands: { brand: string }[] } };
  const names = userAgentData?.brands.map((each) => each.brand) ?? [];
  return names.find((name) => !/Chromium|Brand/.test(name)) ?? "Chromium";
}

function receiver(from: chrome.runtime.Port): (frame: HostFrame) => void {
  let pieces: string[] = [];
  return function receive(frame) {
    switch (frame.type) {
      case "request":
        return void answer(from, frame);
      case "to_panel":
        return tellPanel(frame.panel, frame.message);
      case "chunk": {
        pieces.push(frame.text);
        if (!frame.last) return;
        const whole = pieces.join("");
        pieces = [];
        return receive(JSON.parse(whole));
      }
      case "ready":
        // A host that dies as soon as it is ready must not be restarted in a tight loop.
        setTimeout(() => {
          if (port === from) failures = 0;
        }, STEADY_MS);
        return setLink("ready");
      case "fault":
        return frame.fatal ? setLink("broken", frame.message) : console.error(frame.message);
      case "welcome": {
        if (frame.build && frame.build !== BUILD) void reloadInto(frame.build);
        if (frame.protocol === PROTOCOL_VERSION) return;
        const versions = `Host ${frame.version}, extension ${chrome.runtime.getManifest().version}.`;
        setLink(frame.protocol < PROTOCOL_VERSION ? "old_host" : "old_extension", versions);
        // The fault that follows says the same, for an extension that is older still.
        return from.onMessage.removeListener(receive);
      }
    }
  };
}

function disconnected(): void {
  const reason = chrome.runtime.lastError?.message ?? "";
  port = null;
  const delay = RETRY_MS[failures++];
  if (/not found|forbidden/.test(reason)) setLink("missing", reason);
  else if (link.state === "ready") setLink("connecting");
  else if (/^(connecting|missing)$/.test(link.state) && delay === undefined) {
    setLink("broken", `The host stops as soon as it starts. Chrome says: ${reason}`);
  }
  // With nobody watching, a host that keeps failing is tried again when the worker next wakes.
  if (delay !== undefined || panelCount()) retry = setTimeout(connect, delay ?? 3000);
}

export function connect(): void {
  clearTimeout(retry);
  if (port) return;
  port = chrome.runtime.connectNative(HOST_NAME);
  port.onMessage.addListener(receiver(port));
  port.onDisconnect.addListener(disconnected);
  port.postMessage({
    type: "hello",
    protocol: PROTOCOL_VERSION,
    version: chrome.runtime.getManifest().version,
    profile: identity.profile,
    browser_run: identity.run,
    brand: brand(),
    browser: navigator.userAgent.match(/Chrome\/[\d.]+/)?.[0] ?? "",
  } satisfies WorkerFrame);
}
