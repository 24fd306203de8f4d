// Site levels and secrets: each a list to take things off, and a form to add one.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Overview, SetSecret, SetSite } from "../shared/protocol";
import { tell } from "./connection";
import { Refused, submitted } from "./forms";
import { IconButton } from "./Icon";
import type { State } from "./state";
import { t } from "./words";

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
  // A removal is saved too, and must leave alone what is being typed.
  const isAdding = useRef(false);
  const send = (change: Change, adds: boolean) => {
    isAdding.current = adds;
    tell(change);
  };
  useLayoutEffect(() => {
    if (state.saved?.request === request && isAdding.current) form.current?.reset();
  }, [state.saved]);
  return (
    <section class="listing" id={request}>
      <h2>{title}</h2>
      <p class="note">{about}</p>
      <ul>
        {rows.map(({ site, detail, removal }) => (
          <li key={`${site} ${detail}`}>
            <span>{site}</span>
            <small>{detail}</small>
            <IconButton
              icon="close"
              label={t("remove", `${site} ${detail}`)}
              onClick={() => send(removal, false)}
            />
          </li>
        ))}
      </ul>
      <form ref={form} class="row" onSubmit={submitted((value) => send(adding(value), true))}>
        <input name="site" required aria-label={t("site")} placeholder="example.com" />
        {children}
        <button type="submit">{t("add")}</button>
      </form>
      <Refused state={state} requests={[request]} />
    </section>
  );
}

export function SiteSettings({ state, overview }: { state: State; overview: Overview }) {
  return (
    <>
      <Listing
        title={t("sites")}
        about={t("sitesAbout")}
        request="set_site"
        state={state}
        rows={LEVELS.flatMap((level) =>
          overview.sites[level].map((site) => ({
            site,
            detail: t(`level_${level}`),
            removal: { type: "set_site", site, level: null },
          })),
        )}
        adding={(value) => ({
          type: "set_site",
          site: value("site"),
          level: value("level") as Level,
        })}
      >
        <select name="level" aria-label={t("level")}>
          {LEVELS.map((level) => (
            <option key={level} value={level}>
              {t(`level_${level}`)}
            </option>
          ))}
        </select>
      </Listing>
      <Listing
        title={t("secrets")}
        about={t("secretsAbout")}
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
        <input name="name" required aria-label={t("name")} placeholder={t("name")} />
        <input
          name="value"
          required
          type="password"
          autocomplete="off"
          aria-label={t("value")}
          placeholder={t("value")}
        />
      </Listing>
    </>
  );
}
