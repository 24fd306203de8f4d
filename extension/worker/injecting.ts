// Getting our scripts into a member's page, as early as can be. The sooner the companion runs, the
// more of the page's loading it sees, and a hidden page that draws itself in frames needs it first.
import { type Member, members } from "./state";

interface Script {
  file: string;
  world: "MAIN" | "ISOLATED";
}

const SCRIPTS: Script[] = [
  { file: "companion.js", world: "MAIN" },
  { file: "page.js", world: "ISOLATED" },
];
/** A load that has not begun to show by then gets its scripts a moment later instead. */
const REGISTERED_MS = 10_000;

const accessByOrigin = new Map<string, Promise<boolean>>();
const registrations = new Set<{ url: string; end(): void }>();

export const forgetAccess = (): void => accessByOrigin.clear();

export function hasAccess(url: string): Promise<boolean> {
  const origin = URL.parse(url)?.origin ?? "";
  if (!origin.startsWith("http")) return Promise.resolve(false);
  const known =
    accessByOrigin.get(origin) ??
    chrome.permissions.contains({ permissions: ["scripting"], origins: [`${origin}/*`] });
  if (accessByOrigin.size > 500) forgetAccess();
  accessByOrigin.set(origin, known);
  return known;
}

function injectInto(tabId: number, frameId: number, { file, world }: Script): Promise<unknown> {
  const target = { tabId, frameIds: [frameId] };
  return chrome.scripting.executeScript({ target, injectImmediately: true, files: [file], world });
}

export const inject = (tabId: number, frameId: number): Promise<unknown> =>
  Promise.all(SCRIPTS.map((script) => injectInto(tabId, frameId, script)));

export const injectSchemas = (tabId: number, frameId: number): Promise<unknown> =>
  injectInto(tabId, frameId, { file: "schemas.js", world: "ISOLATED" });

/** Notes that the host's policy has let this member go to an origin. */
export function admitOrigin(member: Member, url: string): void {
  const origin = URL.parse(url)?.origin ?? "";
  member.admittedOrigins = [
    origin,
    ...member.admittedOrigins.filter((known) => known !== origin),
  ].slice(0, 5);
}

const withoutFragment = (url: string): string => url.replace(/#.*/, "");

/**
 * Only a registered script runs before a page's own, and Chrome cannot register one for a single
 * tab. So it is registered for this one address, until that has loaded. In any other tab that
 * loads the same address meanwhile, the worker dismisses it at once.
 */
export async function registerFor(address: string): Promise<void> {
  const url = withoutFragment(address);
  if (url.includes("*") || !(await hasAccess(url))) return;
  const name = crypto.randomUUID();
  // Scripts run in the order of their ids, and the companion must be listening first.
  const scripts = SCRIPTS.map(({ file, world }, order) => ({
    id: `${order}-${name}`,
    js: [file],
    world,
    matches: [url],
    runAt: "document_start" as const,
    persistAcrossSessions: false,
  }));
  const registration = {
    url,
    end() {
      if (!registrations.delete(registration)) return;
      chrome.scripting
        .unregisterContentScripts({ ids: scripts.map(({ id }) => id) })
        .catch(() => {});
    },
  };
  registrations.add(registration);
  setTimeout(registration.end, REGISTERED_MS);
  // An address that is no valid match pattern only gets its scripts later.
  await chrome.scripting.registerContentScripts(scripts).catch(() => {});
}

export const registrationFor = (url: string) =>
  [...registrations].find((each) => each.url === withoutFragment(url));

/** Not at the commit: the renderer picks its scripts a little after that. */
export const scriptArrived = (url: string): void => registrationFor(url)?.end();

export async function documentCommitted(tabId: number, url: string): Promise<void> {
  const member = members.get(tabId);
  if (registrationFor(url)) return;
  const admitted = member?.admittedOrigins.includes(URL.parse(url)?.origin ?? "");
  // If this fails, so will the read that follows, and that reports it.
  if (admitted && (await hasAccess(url)) && members.has(tabId))
    await inject(tabId, 0).catch(() => {});
}

/** For when no session is left, and for what an evicted worker left registered. */
export async function unregisterAll(): Promise<void> {
  registrations.clear();
  await chrome.scripting?.unregisterContentScripts();
}
