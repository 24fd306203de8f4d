import type { LinkState } from "../shared/ports";
import { t } from "./words";

const PROBLEMS = {
  missing: ["hostMissing", "tabwitness setup"],
  broken: ["hostBroken", "tabwitness doctor"],
  old_host: ["hostOld", "uv tool upgrade tabwitness"],
  old_extension: ["extensionOld", "tabwitness setup"],
} as const;

export function LinkProblem({ state, detail }: LinkState & { state: keyof typeof PROBLEMS }) {
  const [title, command] = PROBLEMS[state];
  return (
    <main class="sheet" aria-live="polite">
      <h1>{t(title)}</h1>
      {state === "broken" && <p>{detail}</p>}
      <p>{t(`${title}About`)}</p>
      <pre>{command}</pre>
      <p class="note">
        {state !== "broken" && detail} {t("goesAway")}
      </p>
    </main>
  );
}
