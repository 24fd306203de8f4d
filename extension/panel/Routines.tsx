// Saved routines: running one in a new chat, and deleting one.
import { useEffect, useState } from "preact/hooks";
import type { RoutineSummary, File as Wired } from "../shared/protocol";
import { requestAccess, showScreen, showSession, tell, update } from "./connection";
import { withFiles } from "./files";
import { Refused, submitted } from "./forms";
import { Deleting } from "./History";
import { IconButton } from "./Icon";
import type { State } from "./state";
import { t } from "./words";

function run(
  name: string | null,
  values: Record<string, string> = {},
  rows: Wired | null = null,
): void {
  showSession(crypto.randomUUID());
  tell({ type: "run_routine", id: crypto.randomUUID(), name, values, rows });
}

export function DemoButton() {
  const start = async () => {
    if (await requestAccess(["*://127.0.0.1/*"])) run(null);
  };
  return (
    <button type="button" class="demo" onClick={start}>
      {t("demo")}
    </button>
  );
}

function Entry({ routine }: { routine: RoutineSummary }) {
  const { name, description, parameters, problem } = routine;
  const [doing, setDoing] = useState<"run" | "delete" | null>(null);
  const [rows, setRows] = useState<Wired | null>(null);
  const choose = (files: FileList | null) =>
    withFiles([], [...(files ?? [])]).then(
      ([file]) => setRows(file ?? null),
      ({ message }) =>
        update({ refusal: { type: "refusal", request: "run_routine", text: message } }),
    );
  // A value that was left alone is not sent, so that a column of the file can fill it.
  const start = submitted((value) => {
    const changed = Object.keys(parameters).filter((key) => value(key) !== parameters[key]);
    run(name, Object.fromEntries(changed.map((key) => [key, value(key)])), rows);
  });
  return (
    <li class="listed">
      <button
        type="button"
        class="pick"
        aria-expanded={doing === "run"}
        onClick={() => setDoing(doing === "run" ? null : "run")}
      >
        <span>{name}</span>
        <small class={problem ? "error" : ""}>{problem ?? description}</small>
      </button>
      <IconButton icon="trash" label={t("deleteNamed", name)} onClick={() => setDoing("delete")} />
      {doing === "delete" && (
        <Deleting
          onDelete={() => tell({ type: "delete_routine", name })}
          onEnd={() => setDoing(null)}
        />
      )}
      {doing === "run" && (
        <form class="running" onSubmit={start}>
          {Object.entries(parameters).map(([key, value]) => (
            <label key={key}>
              {key}
              <input name={key} defaultValue={value} />
            </label>
          ))}
          <label>
            <small>{t("rowsFile")}</small>
            <input
              type="file"
              accept=".csv,.tsv,.txt,.xlsx,.xls,.ods"
              onChange={({ currentTarget }) => choose(currentTarget.files)}
            />
          </label>
          <div class="buttons">
            <button type="submit" class="primary">
              {t("run")}
            </button>
          </div>
        </form>
      )}
    </li>
  );
}

export function Routines({ state }: { state: State }) {
  useEffect(() => tell({ type: "list_routines" }), []);
  useEffect(() => {
    if (state.saved?.request === "run_routine") showScreen("chat");
  }, [state.saved]);
  return (
    <main class="sheet">
      <Refused state={state} requests={["run_routine", "delete_routine"]} />
      <ul class="list">
        {state.routines?.map((routine) => (
          <Entry key={routine.name} routine={routine} />
        ))}
      </ul>
      {state.routines?.length === 0 && (
        <div class="empty">
          <p class="note">{t("noRoutines")}</p>
          <DemoButton />
        </div>
      )}
    </main>
  );
}

export function SaveRoutine({ state, turn }: { state: State; turn: string }) {
  if (state.saved?.request === "save_routine")
    return (
      <p class="note" role="status">
        {state.saved.text}
      </p>
    );
  return (
    <form
      class="saving"
      onSubmit={submitted((value) => tell({ type: "save_routine", turn, name: value("name") }))}
    >
      <input
        name="name"
        required
        maxLength={60}
        aria-label={t("name")}
        placeholder={t("name")}
        ref={(field) => {
          if (field && !field.value) field.focus();
        }}
      />
      <button type="submit">{t("save")}</button>
      <Refused state={state} requests={["save_routine"]} />
    </form>
  );
}
