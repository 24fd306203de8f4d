import type { FromPanel } from "../shared/ports";
import type { State } from "./state";
import { fromHost } from "./words";

/** A handler for a form, which gets its values by name. */
export const submitted =
  (handle: (value: (name: string) => string) => void) =>
  (event: SubmitEvent): void => {
    event.preventDefault();
    const data = new FormData(event.target as HTMLFormElement);
    handle((name) => String(data.get(name) ?? "").toWellFormed());
  };

/** Why the host refused the last of these requests. */
export function Refused({ state, requests }: { state: State; requests: FromPanel["type"][] }) {
  if (!requests.some((request) => request === state.refusal?.request)) return null;
  return (
    <p class="error" role="alert">
      {fromHost(state.refusal?.text ?? "")}
    </p>
  );
}
