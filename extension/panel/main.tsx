import { render } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Composer } from "./Composer";
import { connect, promptSession, showSession, tell, usePanelState } from "./connection";
import { IconButton } from "./Icon";
import { LinkProblem } from "./LinkProblem";
import { Log } from "./Log";
import { ModelForm } from "./ModelForm";
import { SessionList } from "./SessionList";
import { SiteSettings } from "./SiteSettings";
import { TabStrip } from "./TabStrip";

type Screen = "chat" | "sessions" | "model";

function Panel() {
  const state = usePanelState();
  const [chosen, choose] = useState<Screen>("chat");
  useEffect(() => {
    if (state.saved?.request === "connect_model") choose("chat");
  }, [state.saved]);
  const { link, overview, strip } = state;
  if (link.state === "missing" || link.state === "broken") return <LinkProblem link={link} />;
  if (!overview) return <p class="banner">Connecting to the host…</p>;

  const needsModel = !overview.model && state.kind === "chat" && !state.events.length;
  const screen = chosen === "chat" && needsModel ? "model" : chosen;
  const toggle = (to: Screen) => () => choose(chosen === to ? "chat" : to);
  const show = (session: string) => {
    showSession(session);
    choose("chat");
  };
  const name = overview.sessions.find(({ id }) => id === state.session)?.name;
  const othersWait = overview.sessions.some(({ id, waiting }) => waiting && id !== state.session);
  return (
    <>
      <header>
        <span class="name">{name ?? "New chat"}</span>
        {!promptSession && (
          <>
            {!!strip?.pills.length && (
              <IconButton
                icon="finish"
                label="Close this session and its tabs"
                onClick={() => tell({ type: "control", action: "close" })}
              />
            )}
            <IconButton icon="plus" label="New chat" onClick={() => show(crypto.randomUUID())} />
            <span class={othersWait ? "dotted" : ""}>
              <IconButton
                icon="chats"
                label="Chats"
                pressed={screen === "sessions"}
                onClick={toggle("sessions")}
              />
            </span>
            <IconButton
              icon="settings"
              label="Settings"
              pressed={screen === "model"}
              onClick={toggle("model")}
            />
          </>
        )}
      </header>
      {link.state === "connecting" && <p class="banner">Reconnecting to the host…</p>}
      {overview.warnings.map((warning) => (
        <p key={warning} class="banner">
          {warning}
        </p>
      ))}
      {screen === "model" && (
        <main class="sheet">
          <ModelForm state={state} overview={overview} />
          {overview.model && <SiteSettings state={state} overview={overview} />}
        </main>
      )}
      {screen === "sessions" && (
        <SessionList sessions={overview.sessions} current={state.session} onPick={show} />
      )}
      <div class="chat" hidden={screen !== "chat"}>
        {strip && <TabStrip key={strip.session} strip={strip} />}
        <Log state={state} onSetUp={() => choose("model")} />
        {state.kind === "chat" && <Composer state={state} />}
      </div>
    </>
  );
}

void connect().then(() => render(<Panel />, document.body));
