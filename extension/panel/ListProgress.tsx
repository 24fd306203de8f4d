// How far a list has got, and the state of each item.
import { useEffect, useState } from "preact/hooks";
import type { Items, Progress } from "../shared/protocol";
import { tell } from "./connection";
import { t } from "./words";

export function ListProgress({
  progress,
  items,
}: {
  progress: Progress;
  items: Items["items"] | undefined;
}) {
  const { batch, total, done, failed, unknown } = progress;
  const [open, setOpen] = useState(false);
  useEffect(() => {
    if (open) tell({ type: "list_items", batch });
  }, [open, progress]);
  const words = [
    t("progress", done, total),
    failed && t("failedCount", failed),
    unknown && t("unknownCount", unknown),
  ]
    .filter(Boolean)
    .join(" · ");
  return (
    <details
      class="progress"
      aria-live="off"
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        {words}
        <progress aria-hidden="true" max={total} value={done + failed + unknown} />
      </summary>
      <ul tabIndex={0}>
        {items?.map(({ number, values, state, note }) => (
          <li key={number} class={state}>
            <b>{t(`state_${state}`)}</b> {Object.values(values).join(", ")}
            {note && <small>{note}</small>}
          </li>
        ))}
      </ul>
    </details>
  );
}
