import type { SessionSummary } from "../shared/protocol";

const KINDS: Record<SessionSummary["kind"], string> = { chat: "", run: "Command line", mcp: "MCP" };

interface Props {
  sessions: SessionSummary[];
  current: string | null;
  onPick(id: string): void;
}

export function SessionList({ sessions, current, onPick }: Props) {
  return (
    <main class="sheet">
      <h1>Chats</h1>
      {!sessions.length && <p class="note">There are none yet.</p>}
      {sessions.map(({ id, name, kind, waiting }) => (
        <button
          key={id}
          type="button"
          class="listed"
          aria-current={id === current}
          onClick={() => onPick(id)}
        >
          <span>{name}</span>
          <small>{waiting ? "✋ Needs you" : KINDS[kind]}</small>
        </button>
      ))}
    </main>
  );
}
