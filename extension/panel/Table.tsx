// The rows that a chat has recorded, as they come in.
import { useEffect, useState } from "preact/hooks";
import type { Row, Tally } from "../shared/protocol";
import { tell } from "./connection";
import { showSource } from "./Evidence";
import { Refused } from "./forms";
import { Icon } from "./Icon";
import type { State } from "./state";
import { t } from "./words";

const PAGE_OF_ROWS = 100;
const FORMATS = ["csv", "xlsx", "json"] as const;

function Cell({ row, field }: { row: Row; field: string }) {
  const value = row.values[field] ?? "";
  if (value === "") return <td />;
  const doubt = row.unverified.includes(field)
    ? "unverifiedCell"
    : row.derived.includes(field)
      ? "derived"
      : undefined;
  const values = Object.fromEntries(
    Object.entries(row.values).filter(([name]) => name in row.quotes),
  );
  return (
    <td>
      <button
        type="button"
        class={doubt}
        title={doubt ? t(doubt) : row.quotes[field]}
        onClick={() => showSource({ ...row, quote: row.quotes[field] ?? "", values, field, doubt })}
      >
        {doubt === "unverifiedCell" && (
          <span role="img" aria-label={t("unverified")}>
            ⚠{" "}
          </span>
        )}
        {String(value)}
      </button>
    </td>
  );
}

function Rows({ rows }: { rows: Row[] }) {
  const fields = [
    ...new Set(rows.flatMap(({ values, receipt }) => (receipt ? Object.keys(values) : []))),
  ];
  return (
    <table>
      <thead>
        <tr>
          {fields.map((field) => (
            <th key={field}>{field}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {row.receipt ? (
              fields.map((field) => <Cell key={field} row={row} field={field} />)
            ) : (
              <td class="note" colSpan={Math.max(1, fields.length)}>
                {t("quarantined")} ({Object.values(row.values).join(", ")})
              </td>
            )}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function counts({ rows, unverified, quarantined }: Tally): string {
  const doubts = [
    unverified && t("unverifiedCount", unverified),
    quarantined && t("quarantinedCount", quarantined),
  ].filter(Boolean);
  return [t("rowCount", rows), ...(doubts.length ? doubts : [t("allVerified")])].join(" · ");
}

export function Table({ state }: { state: State }) {
  const [open, setOpen] = useState(true);
  const [skip, setSkip] = useState(0);
  const total = state.tally.rows + state.tally.quarantined;
  useEffect(() => {
    if (open && total) tell({ type: "list_rows", skip });
  }, [open, skip, total, state.link]);
  if (!total) return null;
  return (
    <section class="table" aria-label={t("table")}>
      <button type="button" class="title" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="chevron" />
        <span>{counts(state.tally)}</span>
      </button>
      {open && (
        <>
          <div class="cells" tabIndex={0}>
            <Rows rows={state.rows} />
          </div>
          <div class="actions">
            <Icon name="download" />
            {FORMATS.map((format) => (
              <button
                key={format}
                type="button"
                aria-label={t("exportAs", format)}
                onClick={() => tell({ type: "export_rows", format })}
              >
                {format}
              </button>
            ))}
            {total > PAGE_OF_ROWS && (
              <span>
                <button
                  type="button"
                  aria-label={t("previous")}
                  disabled={!skip}
                  onClick={() => setSkip(skip - PAGE_OF_ROWS)}
                >
                  ‹
                </button>
                {skip + 1}–{Math.min(total, skip + PAGE_OF_ROWS)}
                <button
                  type="button"
                  aria-label={t("next")}
                  disabled={skip + PAGE_OF_ROWS >= total}
                  onClick={() => setSkip(skip + PAGE_OF_ROWS)}
                >
                  ›
                </button>
              </span>
            )}
          </div>
          <Refused state={state} requests={["export_rows"]} />
        </>
      )}
    </section>
  );
}
