// Tells the user that a session waits for them: a badge, and a small window if no panel shows it.
import { save } from "./mirror";
import { type Session, sessions } from "./state";

export function updateBadge(): void {
  const waiting = [...sessions.values()].filter(({ declared }) => declared.status === "waiting");
  void chrome.action.setBadgeText({ text: waiting.length ? String(waiting.length) : "" });
}

export async function updatePromptWindow(session: Session): Promise<void> {
  const { status, prompt_window, session: id } = session.declared;
  const open = session.promptWindow;
  if (status !== "waiting" && open !== null) {
    session.promptWindow = null;
    // The user may have closed it already.
    await chrome.windows.remove(open).catch(() => {});
  } else if (status === "waiting" && prompt_window && open === null) {
    const url = `panel.html?session=${encodeURIComponent(id)}`;
    const made = await chrome.windows.create({ url, type: "popup", width: 400, height: 420 });
    session.promptWindow = made?.id ?? null;
  }
  await save();
}
