import { useErrorBoundary } from "preact/hooks";
import type { Strip } from "../shared/protocol";
import { tell } from "./connection";
import { Icon } from "./Icon";

function Pills({ strip }: { strip: Strip }) {
  if (strip.pills.length < 2) return null;
  return (
    <nav class="strip" aria-label="Tabs in the group" data-color={strip.color}>
      {strip.pills.map(({ tab, title, url, anchor, focus }) => {
        const marks = [anchor && "The chat began here.", focus && "Tabwitness is working here."];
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
      <label class="watch" title="Bring the tab that Tabwitness is working in to the front">
        <input
          type="checkbox"
          checked={strip.watching}
          onChange={() => tell({ type: "control", action: strip.watching ? "unwatch" : "watch" })}
        />
        Watch
      </label>
    </nav>
  );
}

/** If it fails it goes, and the chat is untouched. */
export function TabStrip({ strip }: { strip: Strip }) {
  const [error] = useErrorBoundary(console.error);
  return error ? null : <Pills strip={strip} />;
}
