// Site levels and secrets: each a list to take things off, and a form to add one.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Overview, SetSecret, SetSite } from "../shared/protocol";
import { tell } from "./connection";
import { IconButton } from "./Icon";
import type { State } from "./state";

type Change = SetSite | SetSecret;
type Level = NonNullable<SetSite["level"]>;

const LEVELS: Level[] = ["allow", "trust", "develop", "ask", "block"];

interface Props {
  title: string;
  about: string;
  request: Change["type"];
  state: State;
  rows: { site: string; detail: string; removal: Change }[];
  adding(value: (name: string) => string): Change;
  children: ComponentChildren;
}

function Listing({ title, about, request, state, rows, adding, children }: Props) {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (state.saved?.request === request) form.current?.reset();
  }, [state.saved]);
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    tell(adding((name) => String(new FormData(event.target as HTMLFormElement).get(name))));
  };
  return (
    <section class="listing" id={request}>
      <h1>{title}</h1>
      <p class="note">{about}</p>
      <ul>
        {rows.map(({ site, detail, removal }) => (
          <li key={`${site} ${detail}`}>
            <span>{site}</span>
            <small>{detail}</small>
            <IconButton
              icon="close"
              label={`Remove ${site} ${detail}`}
              onClick={() => tell(removal)}
            />
          </li>
        ))}
      </ul>
      <form ref={form} onSubmit={submit}>
        <input name="site" required aria-label="Site" placeholder="example.com" />
        {children}
        <button type="submit">Add</button>
      </form>
      {state.refusal?.request === request && (
        <p class="error" role="alert">
          {state.refusal.text}
        </p>
      )}
    </section>
  );
}

export function SiteSettings({ state, overview }: { state: State; overview: Overview }) {
  return (
    <>
      <Listing
        title="Sites"
        about="Any other site asks first. Allow still asks before buying, sending or signing in; trust does not."
        request="set_site"
        state={state}
        rows={LEVELS.flatMap((level) =>
          overview.sites[level].map((site) => ({
            site,
            detail: level,
            removal: { type: "set_site", site, level: null },
          })),
        )}
        adding={(value) => ({
          type: "set_site",
          site: value("site"),
          level: value("level") as Level,
        })}
      >
        <select name="level" aria-label="Level">
          {LEVELS.map((level) => (
            <option key={level}>{level}</option>
          ))}
        </select>
      </Listing>
      <Listing
        title="Secrets"
        about="The model sees only the name. The value is typed on that site alone, over https."
        request="set_secret"
        state={state}
        rows={overview.secrets.map(({ site, name }) => ({
          site,
          detail: name,
          removal: { type: "set_secret", site, name, value: null },
        }))}
        adding={(value) => ({
          type: "set_secret",
          site: value("site"),
          name: value("name").trim(),
          value: value("value"),
        })}
      >
        <input name="name" required aria-label="Name" placeholder="Name" />
        <input
          name="value"
          required
          type="password"
          autocomplete="off"
          aria-label="Value"
          placeholder="Value"
        />
      </Listing>
    </>
  );
}
