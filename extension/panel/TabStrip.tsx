import { useErrorBoundary } from "preact/hooks";
import type { Strip } from "../shared/protocol";
import { tell } from "./connection";
import { Icon } from "./Icon";
import { t } from "./words";

function Pills({ strip }: { strip: Strip }) {
  if (strip.pills.length < 2) return null;
  return (
    <nav class="strip" aria-label={t("groupTabs")} data-color={strip.color}>
      {strip.pills.map(({ tab, title, url, anchor, focus }) => {
        const marks = [anchor && t("anchorAbout"), focus && t("focusAbout")];
        return (
          <button
            key={tab}
            type="button"
            class={anchor ? "pill is-anchor" : "pill"}
            aria-current={focus}
            title={[title, url, ...marks].filter(Boolean).join("\n")}
            onClick={() => tell({ type: "reveal", tab })}
          >
            {anchor && <Icon name="anchor" />}
            <span>{title || url}</span>
          </button>
        );
      })}
      <label class="watch" title={t("watchAbout")}>
        <input
          type="checkbox"
          checked={strip.watching}
          onChange={() => tell({ type: "control", action: strip.watching ? "unwatch" : "watch" })}
        />
        {t("watch")}
      </label>
    </nav>
  );
}

/** If it fails it goes, and the chat is untouched. */
export function TabStrip({ strip }: { strip: Strip }) {
  const [error] = useErrorBoundary(console.error);
  return error ? null : <Pills strip={strip} />;
}
