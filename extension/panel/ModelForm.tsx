import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../shared/protocol";
import { tell, update } from "./connection";
import type { State } from "./state";

export function ModelForm({ state, overview }: { state: State; overview: Overview }) {
  const [savedPrefix, savedName = ""] = overview.model?.split(/:(.*)/) ?? [];
  const [prefix, setPrefix] = useState(savedPrefix);
  const [trying, setTrying] = useState(false);
  const provider =
    overview.providers.find((each) => each.prefix === prefix) ?? overview.providers[0];
  const refusal = state.refusal?.request === "connect_model" ? state.refusal : null;
  useEffect(() => setTrying(false), [state.link, state.saved]);
  if (!provider) return null;
  const saved = provider.prefix === savedPrefix;
  const busy = trying && !refusal;

  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const value = (name: string) =>
      String(new FormData(event.target as HTMLFormElement).get(name)).trim();
    update({ refusal: null });
    setTrying(true);
    const model = `${provider.prefix}:${value("model")}`;
    tell({ type: "connect_model", model, base_url: value("address"), key: value("key") });
  };

  const [variable] = provider.key_variables;
  return (
    <form onSubmit={submit}>
      <h1>{overview.model ? "Model" : "Connect a model"}</h1>
      <p class="note">
        Your messages, and the pages that Tabwitness reads for them, go to this provider.
      </p>
      <label>
        Provider
        <select
          name="provider"
          value={provider.prefix}
          onChange={({ currentTarget }) => setPrefix(currentTarget.value)}
        >
          {overview.providers.map((each) => (
            <option key={each.prefix} value={each.prefix}>
              {each.label}
            </option>
          ))}
        </select>
      </label>
      <div key={provider.prefix}>
        <label>
          Model
          <input
            name="model"
            required
            spellcheck={false}
            placeholder={provider.example}
            defaultValue={saved ? savedName : ""}
          />
        </label>
        <label>
          API key
          <input name="key" type="password" autocomplete="off" />
          <small>
            {variable
              ? `Leave it empty to use the saved key, or ${variable}.`
              : "Only if the server wants one."}
          </small>
        </label>
        <label>
          {provider.default_url ? "Address (optional)" : "Address"}
          <input
            name="address"
            type="url"
            required={!provider.default_url}
            placeholder={provider.default_url ?? "http://localhost:1234/v1"}
            defaultValue={(saved && overview.base_url) || ""}
          />
        </label>
      </div>
      {refusal && (
        <p class="error" role="alert">
          {refusal.text}
        </p>
      )}
      <div class="buttons">
        <button type="submit" class="primary" disabled={busy}>
          {busy ? "Testing…" : "Connect"}
        </button>
      </div>
    </form>
  );
}
