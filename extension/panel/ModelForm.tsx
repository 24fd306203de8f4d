// Choosing a provider and a model, which the host tests before it saves them.
import { useEffect, useState } from "preact/hooks";
import type { Offer, Overview, ProviderInfo } from "../shared/protocol";
import { tell, update } from "./connection";
import { Refused, submitted } from "./forms";
import type { State } from "./state";
import { t } from "./words";

const LIST_AFTER_MS = 250;

function ModelField({
  names,
  wanted,
  example,
}: {
  names: string[];
  wanted: string;
  example: string;
}) {
  const [typing, setTyping] = useState(false);
  const choices = wanted && !names.includes(wanted) ? [wanted, ...names] : names;
  const [picked, pick] = useState<string | null>(null);
  const usual = wanted || (names.includes(example) ? example : names[0]);
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one control or the other
    <label>
      {t("model")}
      {names.length && !typing ? (
        <select
          name="model"
          value={picked ?? usual}
          onChange={({ currentTarget }) =>
            currentTarget.value ? pick(currentTarget.value) : setTyping(true)
          }
        >
          {choices.map((name) => (
            <option key={name}>{name}</option>
          ))}
          <option value="">{t("typeModel")}</option>
        </select>
      ) : (
        <input
          name="model"
          required
          spellcheck={false}
          placeholder={example}
          defaultValue={wanted}
          onInput={() => setTyping(true)}
        />
      )}
    </label>
  );
}

interface FieldsProps {
  state: State;
  provider: ProviderInfo;
  name: string;
  address: string;
  /** Whether the host may have a key already. */
  known: boolean;
}

function Fields({ state, provider, name, known, ...given }: FieldsProps) {
  const [key, setKey] = useState("");
  const [address, setAddress] = useState(given.address);
  const [listing, setListing] = useState(false);
  const { prefix, default_url, key_page } = provider;
  const [variable] = provider.key_variables;
  const canList = (address || default_url) && (key || known || !variable);
  useEffect(() => {
    if (!canList) return;
    const timer = setTimeout(() => {
      update({ refusal: null });
      setListing(true);
      tell({ type: "list_models", prefix, base_url: address, key });
    }, LIST_AFTER_MS);
    return () => clearTimeout(timer);
  }, [key, address]);
  useEffect(() => {
    if (state.models || state.refusal) setListing(false);
  }, [state.models, state.refusal]);

  const addressField = (
    <label>
      {t("address")}
      {/* Not as it is typed: the key would go to every half-written address. */}
      <input
        name="address"
        type="url"
        required={!default_url}
        placeholder={default_url ?? "http://localhost:1234/v1"}
        defaultValue={address}
        onChange={({ currentTarget }) => setAddress(currentTarget.value.trim())}
      />
    </label>
  );
  return (
    <>
      {variable ? (
        <details open={!!given.address}>
          <summary>{t("otherAddress")}</summary>
          {addressField}
        </details>
      ) : (
        addressField
      )}
      <label>
        {t("apiKey")}
        <input
          name="key"
          type="password"
          autocomplete="off"
          onInput={({ currentTarget }) => setKey(currentTarget.value.trim())}
        />
        <small>
          {variable ? known && t("keyAbout", variable) : t("keyOptional")}{" "}
          {key_page && (
            <a href={key_page} target="_blank" rel="noreferrer">
              {t("makeKey")}
            </a>
          )}
        </small>
      </label>
      <ModelField
        names={state.models?.prefix === prefix ? state.models.names : []}
        wanted={name}
        example={provider.example}
      />
      {listing && <p class="note">{t("listingModels")}</p>}
    </>
  );
}

export function ModelForm({ state, overview }: { state: State; overview: Overview }) {
  const [savedPrefix, savedName = ""] = overview.model?.split(/:(.*)/) ?? [];
  const [chosen, choose] = useState<Partial<Offer>>(savedPrefix ? { prefix: savedPrefix } : {});
  const [trying, setTrying] = useState(false);
  useEffect(() => tell({ type: "find_models" }), []);
  useEffect(() => setTrying(false), [state.link, state.saved]);
  const provider =
    overview.providers.find((each) => each.prefix === chosen.prefix) ?? overview.providers[0];
  if (!provider) return null;
  const saved = provider.prefix === savedPrefix && !chosen.source;
  const busy = trying && state.refusal?.request !== "connect_model";
  const switchTo = (offer: Partial<Offer>) => {
    update({ refusal: null, models: null });
    choose(offer);
  };
  const connect = submitted((value) => {
    update({ refusal: null });
    setTrying(true);
    const model = `${provider.prefix}:${value("model").trim()}`;
    tell({
      type: "connect_model",
      model,
      base_url: value("address").trim(),
      key: value("key").trim(),
    });
  });

  return (
    <form onSubmit={connect}>
      <h2>{t(overview.model ? "model" : "connectModel")}</h2>
      <p class="note">{t("modelAbout")}</p>
      {state.offers.map((offer) => (
        <button
          key={offer.source}
          type="button"
          class="offer"
          aria-pressed={chosen.source === offer.source}
          onClick={() => switchTo(offer)}
        >
          {t(offer.local ? "offerLocal" : "offerKey", offer.source)}
        </button>
      ))}
      <label>
        {t("provider")}
        <select
          name="provider"
          value={provider.prefix}
          onChange={({ currentTarget }) => switchTo({ prefix: currentTarget.value })}
        >
          {overview.providers.map((each) => (
            <option key={each.prefix} value={each.prefix}>
              {each.label}
            </option>
          ))}
        </select>
      </label>
      <Fields
        key={`${provider.prefix} ${chosen.source}`}
        state={state}
        provider={provider}
        name={saved ? savedName : ""}
        address={(saved ? overview.base_url : chosen.base_url) ?? ""}
        known={saved || !!chosen.source}
      />
      <Refused state={state} requests={["connect_model", "list_models"]} />
      <div class="buttons">
        <button type="submit" class="primary" disabled={busy}>
          {t(busy ? "testing" : "connect")}
        </button>
      </div>
    </form>
  );
}
