// Standing instructions, tabs, budgets and the keyboard shortcut.
import { useEffect, useState } from "preact/hooks";
import type { Preferences as Values } from "../shared/protocol";
import { tell, update } from "./connection";
import { Refused, submitted } from "./forms";
import type { State } from "./state";
import { t } from "./words";

type Amount = Exclude<keyof Values, "instructions" | "groups">;

export function Preferences({ state, values }: { state: State; values: Values }) {
  const save = submitted((value) => {
    const amount = (name: Amount) => Number(value(name));
    const preferences = {
      instructions: value("instructions").trim(),
      groups: value("groups") === "on",
      limit: amount("limit"),
      linger_seconds: amount("linger_seconds"),
      max_steps: amount("max_steps"),
      max_minutes: amount("max_minutes"),
      max_cost: amount("max_cost"),
    };
    tell({ type: "set_preferences", preferences });
  });
  const field = (name: Amount, min: number, max: number, step: number | "any") => (
    <label class="beside">
      {t(name)}
      <input
        type="number"
        name={name}
        required
        min={min}
        max={max}
        step={step}
        defaultValue={values[name]}
      />
    </label>
  );
  return (
    <form class="listing" id="preferences" onSubmit={save} onInput={() => update({ saved: null })}>
      <h2 id="standing">{t("instructions")}</h2>
      <p class="note">{t("instructionsAbout")}</p>
      <textarea
        name="instructions"
        rows={3}
        maxLength={10_000}
        aria-labelledby="standing"
        placeholder={t("instructionsExample")}
        defaultValue={values.instructions}
      />
      <h2>{t("tabs")}</h2>
      <label class="beside">
        {t("groups")}
        <input type="checkbox" name="groups" defaultChecked={values.groups} />
      </label>
      {field("limit", 1, 200, 1)}
      {field("linger_seconds", 0, 1e6, "any")}
      <h2>{t("budgets")}</h2>
      {field("max_steps", 1, 1e6, 1)}
      {field("max_minutes", 0.01, 1e6, "any")}
      {field("max_cost", 0.0001, 1e6, "any")}
      <Refused state={state} requests={["set_preferences"]} />
      <div class="buttons">
        <span class="note" role="status">
          {state.saved?.request === "set_preferences" && t("saved")}
        </span>
        <button type="submit">{t("save")}</button>
      </div>
    </form>
  );
}

export function Shortcut() {
  const [keys, setKeys] = useState("");
  useEffect(
    () => void chrome.commands.getAll().then(([first]) => setKeys(first?.shortcut ?? "")),
    [],
  );
  return (
    <section class="listing">
      <h2>{t("shortcut")}</h2>
      <p class="beside">
        {keys ? t("shortcutAbout", keys) : t("shortcutNone")}
        <button
          type="button"
          onClick={() => chrome.tabs.create({ url: "chrome://extensions/shortcuts" })}
        >
          {t("change")}
        </button>
      </p>
    </section>
  );
}
