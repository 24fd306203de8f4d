// How a turn ended, what it cost, and what the user can do next.
import type { TurnEnded, Usage } from "../shared/protocol";
import { send, showScreen, update } from "./connection";
import { IconButton } from "./Icon";
import { Markdown } from "./Markdown";
import { count, dollars, fromHost, t } from "./words";

function spent({ input_tokens, output_tokens, cached_tokens, cost }: Usage): string {
  return [
    t("tokens", count(input_tokens), count(output_tokens)),
    cached_tokens && t("cached", count(cached_tokens)),
    cost !== null && dollars(cost),
  ]
    .filter(Boolean)
    .join(" · ");
}

export function Ending({ ended, last }: { ended: TurnEnded; last: boolean }) {
  const { from_model, status, text, usage } = ended;
  return (
    <div class={`ending ${status}`}>
      {from_model ? (
        <Markdown text={text} citations={ended.citations} />
      ) : (
        <p class="ours">{fromHost(text)}</p>
      )}
      {from_model && status === "failed" && <p class="note">{t("notCompleted")}</p>}
      {last && (ended.can_continue || ended.needs_setup) && (
        <div class="buttons start">
          {ended.needs_setup && (
            <button type="button" onClick={() => showScreen("settings")}>
              {t("modelSettings")}
            </button>
          )}
          <button type="button" onClick={() => send(t("continue"), { continues: true })}>
            {t(ended.paused ? "handBack" : ended.routine ? "carryOn" : "continue")}
          </button>
        </div>
      )}
      <div class="afterword">
        {usage.model_calls > 0 && <small class="usage">{spent(usage)}</small>}
        {from_model && last && status === "done" && (
          <IconButton
            icon="routine"
            label={t("saveRoutine")}
            onClick={() => update({ saving: ended.turn, saved: null })}
          />
        )}
        {from_model && (
          <IconButton
            icon="copy"
            label={t("copy")}
            onClick={() => navigator.clipboard.writeText(text)}
          />
        )}
      </div>
    </div>
  );
}
