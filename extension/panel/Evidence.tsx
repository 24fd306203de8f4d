// The words behind a citation or a cell, and the way to them on their page.
import { useEffect, useRef } from "preact/hooks";
import { tell, update } from "./connection";
import { Refused } from "./forms";
import { IconButton } from "./Icon";
import type { Source, State } from "./state";
import { t, when } from "./words";

function goTo({ receipt, quote, values = {}, field = "" }: Source): void {
  update({ refusal: null });
  if (receipt) tell({ type: "show_evidence", receipt, quote, values, field });
}

export function showSource(source: Source): void {
  update({ source, refusal: null });
  if (!source.doubt) goTo(source);
}

export function Evidence({ state, source }: { state: State; source: Source }) {
  const card = useRef<HTMLElement>(null);
  useEffect(() => card.current?.focus(), [source]);
  const { doubt, quote, url, seen, receipt } = source;
  const close = () => update({ source: null });
  return (
    <section
      class="evidence"
      ref={card}
      tabIndex={-1}
      aria-label={t("source", receipt ?? "")}
      onKeyDown={({ key }) => key === "Escape" && close()}
    >
      <div>
        {doubt && <p class={doubt === "derived" ? "note" : "error"}>{t(doubt)}</p>}
        {quote && !doubt && <blockquote>{quote}</blockquote>}
        {url && seen && (
          <p class="note">
            <button
              type="button"
              title={t("showOnPage")}
              onClick={() => goTo(doubt ? { ...source, quote: "" } : source)}
            >
              {url.replace(/^https?:\/\//, "")}
            </button>
            {receipt} · {when(seen)}
          </p>
        )}
        <Refused state={state} requests={["show_evidence"]} />
      </div>
      <IconButton icon="close" label={t("close")} onClick={close} />
    </section>
  );
}
