// Past and running sessions, to search, open, rename, export and delete.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Overview, SessionSummary } from "../shared/protocol";
import { showSession, tell } from "./connection";
import { Refused, submitted } from "./forms";
import { IconButton } from "./Icon";
import type { State } from "./state";
import { t, when } from "./words";

function about({ waiting, running, kind, updated }: SessionSummary): string {
  if (waiting || running) return t(waiting ? "needsYou" : "working");
  if (kind === "chat") return when(updated);
  return kind === "mcp" ? "MCP" : t("commandLine");
}

function Renaming({ id, name, onEnd }: { id: string; name: string; onEnd(): void }) {
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.select(), []);
  const rename = submitted((value) => {
    tell({ type: "rename", session: id, name: value("name") });
    onEnd();
  });
  return (
    <form onSubmit={rename}>
      <input
        ref={field}
        name="name"
        required
        maxLength={80}
        aria-label={t("name")}
        defaultValue={name}
        onKeyDown={({ key, isComposing }) => key === "Escape" && !isComposing && onEnd()}
      />
      <button type="submit">{t("save")}</button>
    </form>
  );
}

export function Deleting({ onDelete, onEnd }: { onDelete(): void; onEnd(): void }) {
  const cancel = useRef<HTMLButtonElement>(null);
  useEffect(() => cancel.current?.focus(), []);
  return (
    <div class="confirm">
      <span>{t("deleteAsk")}</span>
      <button type="button" ref={cancel} onClick={onEnd}>
        {t("cancel")}
      </button>
      <button type="button" class="danger" onClick={onDelete}>
        {t("delete")}
      </button>
    </div>
  );
}

function Entry({
  session,
  current,
  onPick,
}: {
  session: SessionSummary;
  current: boolean;
  onPick(): void;
}) {
  const [doing, setDoing] = useState<"rename" | "delete" | null>(null);
  const { id, name } = session;
  const end = () => setDoing(null);
  const remove = () => {
    tell({ type: "delete", session: id });
    if (current) showSession(crypto.randomUUID());
    end();
  };
  return (
    <li class="listed" aria-current={current}>
      {doing === "rename" ? (
        <Renaming id={id} name={name} onEnd={end} />
      ) : (
        <>
          <button type="button" class="pick" onClick={onPick}>
            <span>{name}</span>
            <small>{about(session)}</small>
          </button>
          <IconButton icon="rename" label={t("rename", name)} onClick={() => setDoing("rename")} />
          <IconButton
            icon="download"
            label={t("export", name)}
            onClick={() => tell({ type: "export_chat", session: id })}
          />
          <IconButton
            icon="trash"
            label={t("deleteNamed", name)}
            onClick={() => setDoing("delete")}
          />
        </>
      )}
      {doing === "delete" && <Deleting onDelete={remove} onEnd={end} />}
    </li>
  );
}

export function History({
  state,
  overview,
  onPick,
}: {
  state: State;
  overview: Overview;
  onPick(id: string): void;
}) {
  const [text, setText] = useState("");
  useEffect(() => {
    if (text.trim()) tell({ type: "search", text });
  }, [text, overview]);
  const sessions = (text.trim() && state.found?.sessions) || overview.sessions;
  return (
    <main class="sheet">
      <input
        type="search"
        maxLength={500}
        aria-label={t("searchChats")}
        placeholder={t("searchChats")}
        onInput={({ currentTarget }) => setText(currentTarget.value.toWellFormed())}
      />
      <Refused state={state} requests={["rename", "delete", "export_chat"]} />
      {!sessions.length && <p class="note empty">{t(text.trim() ? "noMatch" : "noChats")}</p>}
      <ul class="list">
        {sessions.map((session) => (
          <Entry
            key={session.id}
            session={session}
            current={session.id === state.session}
            onPick={() => onPick(session.id)}
          />
        ))}
      </ul>
    </main>
  );
}
