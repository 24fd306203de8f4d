// Tells the user that a session waits for them: a badge, and a small window if no panel shows it.
import { save } from "./mirror";
import { type Session, sessions } from "./state";

export function updateBadge(): void {
  const waiting = [...sessions.values()].filter(({ declared }) => declared.status === "waiting");
  void chrome.action.setBadgeText({ text: waiting.length ? String(waiting.length) : "" });
}

export async function closePromptWindow(session: Session): Promise<void> {
  const open = session.promptWindow;
  session.promptWindow = null;
  // The user may have closed it already.
  if (open !== null) await chrome.windows.remove(open).catch(() => {});
}

export async function updatePromptWindow(session: Session): Promise<void> {
  const { asking, prompt_window, session: id } = session.declared;
  const open = session.promptWindow;
  if (!asking) await closePromptWindow(session);
  else if (
    prompt_window &&
    (open === null || !(await chrome.windows.get(open).catch(() => null)))
  ) {
    const url = `panel.html?session=${encodeURIComponent(id)}`;
    const made = await chrome.windows.create({ url, type: "popup", width: 400, height: 460 });
    session.promptWindow = made?.id ?? null;
  }
  await save();
}
