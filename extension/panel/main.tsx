import { render } from "preact";
import { useEffect } from "preact/hooks";
import type { Overview } from "../shared/protocol";
import { Composer } from "./Composer";
import { connect, promptSession, showScreen, showSession, tell, usePanelState } from "./connection";
import { Evidence } from "./Evidence";
import { Refused } from "./forms";
import { History } from "./History";
import { IconButton } from "./Icon";
import { LinkProblem } from "./LinkProblem";
import { Log } from "./Log";
import { ModelForm } from "./ModelForm";
import { Preferences, Shortcut } from "./Preferences";
import { DemoButton, Routines } from "./Routines";
import { SiteSettings } from "./SiteSettings";
import type { Screen, State } from "./state";
import { Table } from "./Table";
import { TabStrip } from "./TabStrip";
import { language, t } from "./words";

function openChat(session: string): void {
  showSession(session);
  showScreen("chat");
}

function Header({ state, overview }: { state: State; overview: Overview }) {
  const { screen, session } = state;
  const toggle = (to: Screen) => () => showScreen(screen === to ? "chat" : to);
  const name = overview.sessions.find(({ id }) => id === session)?.name ?? state.name;
  const othersWait = overview.sessions.some(({ id, waiting }) => waiting && id !== session);
  return (
    <header>
      <h1 class="name">{screen === "chat" ? name || t("newChat") : t(screen)}</h1>
      {!promptSession && (
        <>
          {!!state.strip?.pills.length && (
            <IconButton
              icon="finish"
              label={t("closeSession")}
              onClick={() => tell({ type: "control", action: "close" })}
            />
          )}
          <IconButton
            icon="plus"
            label={t("newChat")}
            onClick={() => openChat(crypto.randomUUID())}
          />
          <span class={othersWait ? "dotted" : ""}>
            <IconButton
              icon="chats"
              label={t("chats")}
              pressed={screen === "chats"}
              onClick={toggle("chats")}
            />
            <span class="unseen" role="status">
              {othersWait && t("chatsWaiting")}
            </span>
          </span>
          <IconButton
            icon="routine"
            label={t("routines")}
            pressed={screen === "routines"}
            onClick={toggle("routines")}
          />
          <IconButton
            icon="settings"
            label={t("settings")}
            pressed={screen === "settings"}
            onClick={toggle("settings")}
          />
        </>
      )}
    </header>
  );
}

function Panel() {
  const state = usePanelState();
  useEffect(() => {
    if (state.saved?.request === "connect_model") showScreen("chat");
  }, [state.saved]);
  const { link, overview, strip, screen } = state;
  if (link.state !== "ready" && link.state !== "connecting")
    return <LinkProblem {...link} state={link.state} />;
  if (!overview) return <p class="banner">{t("connecting")}</p>;

  const firstRun =
    screen === "chat" && !overview.model && state.kind === "chat" && !state.log.length;
  const banners = [...(link.state === "connecting" ? [t("restarting")] : []), ...overview.warnings];
  return (
    <>
      <Header state={state} overview={overview} />
      <div role="status">
        {banners.map((text) => (
          <p key={text} class="banner">
            {text}
          </p>
        ))}
      </div>
      {firstRun && (
        <main class="sheet">
          <ModelForm state={state} overview={overview} />
          <DemoButton />
          <Refused state={state} requests={["run_routine"]} />
        </main>
      )}
      {screen === "routines" && <Routines state={state} />}
      {screen === "settings" && (
        <main class="sheet">
          <ModelForm state={state} overview={overview} />
          <Preferences state={state} values={overview.preferences} />
          <SiteSettings state={state} overview={overview} />
          <Shortcut />
          {overview.profile && (
            <section class="listing">
              <h2>{t("profile")}</h2>
              <p class="note">{t("profileAbout")}</p>
              <pre>--profile {overview.profile}</pre>
            </section>
          )}
        </main>
      )}
      {screen === "chats" && <History state={state} overview={overview} onPick={openChat} />}
      <main class="chat" hidden={screen !== "chat" || firstRun}>
        {strip && <TabStrip key={strip.session} strip={strip} />}
        <Log key={state.session} state={state} />
        <Table key={`table ${state.session}`} state={state} />
        {state.source && <Evidence state={state} source={state.source} />}
        {state.kind === "chat" && <Composer state={state} />}
      </main>
    </>
  );
}

document.documentElement.lang = language;
void connect().then(() => render(<Panel />, document.body));
