// The session's event log, as a conversation.
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Answered, StepEnded, StepStarted, TurnEnded } from "../shared/protocol";
import { AllSitesOffer } from "./AllSitesOffer";
import { send } from "./connection";
import { Icon } from "./Icon";
import { Markdown } from "./Markdown";
import { QuestionCard } from "./QuestionCard";
import { type Event, isRunning, type State } from "./state";

const NEAR_THE_END_PX = 80;

function Step({ step, end, live }: { step: StepStarted; end?: StepEnded; live: boolean }) {
  const icon = end?.ok ? "check" : !end && live ? "spinner" : "close";
  const did = end?.did ?? [];
  const label = did.length > 1 ? `${did.at(-1)} (${did.length} steps)` : did[0];
  return (
    <details class={end?.ok === false ? "step failed" : "step"}>
      <summary>
        <Icon name={icon} />
        <span>{(end?.ok && label) || step.summary}</span>
      </summary>
      <pre>{end ? [...did, end.detail].join("\n") : live ? "Running…" : "Interrupted."}</pre>
    </details>
  );
}

function Ending({ ended, last, onSetUp }: { ended: TurnEnded; last: boolean; onSetUp(): void }) {
  return (
    <div class={`ending ${ended.status}`}>
      {ended.from_model ? <Markdown text={ended.text} /> : <p class="ours">{ended.text}</p>}
      {ended.from_model && ended.status === "failed" && (
        <p class="note">The task was not completed.</p>
      )}
      {last && (ended.can_continue || ended.needs_setup) && (
        <div class="buttons start">
          {ended.needs_setup && (
            <button type="button" onClick={onSetUp}>
              Model settings
            </button>
          )}
          <button type="button" onClick={() => send("Continue", [])}>
            Continue
          </button>
        </div>
      )}
    </div>
  );
}

function Entries({ state, onSetUp }: { state: State; onSetUp(): void }) {
  const { events } = state;
  const starts = new Map<string, Event>();
  const ends = new Map<string, StepEnded>();
  const answers = new Map<string, Answered["answer"]>();
  for (const event of events) {
    if (event.kind === "step_started" && !starts.has(event.call)) starts.set(event.call, event);
    if (event.kind === "step_ended") ends.set(event.call, event);
    if (event.kind === "answered") answers.set(event.id, event.answer);
  }
  const lastEnding = events.findLastIndex(({ kind }) => kind === "turn_ended");
  const mayContinue = state.kind === "chat" && !isRunning(state) && !state.outbox;

  return events.map((event, at) => {
    switch (event.kind) {
      case "turn_started":
        return <p class="said">{event.text}</p>;
      case "model_said":
        return <Markdown text={event.text} />;
      case "step_started":
        // A step that is resumed after a restart starts twice, and shows once.
        return (
          starts.get(event.call) === event && (
            <Step step={event} end={ends.get(event.call)} live={at > lastEnding} />
          )
        );
      case "question":
        return <QuestionCard question={event} answer={answers.get(event.id)} />;
      case "notice":
        return <p class="note">{event.text}</p>;
      case "turn_ended":
        return <Ending ended={event} last={at === lastEnding && mayContinue} onSetUp={onSetUp} />;
      default:
        return null;
    }
  });
}

function Welcome({ state }: { state: State }) {
  if (state.kind !== "chat")
    return <p class="note">Another program drives this session. Its questions appear here.</p>;
  return (
    <div class="welcome">
      <img src="icon-128.png" alt="" />
      <h1>What shall I do?</h1>
      <p>
        I work only in the tabs that you share and those that I open, all in one coloured group.
      </p>
      <AllSitesOffer />
    </div>
  );
}

export function Log({ state, onSetUp }: { state: State; onSetUp(): void }) {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current || state.outbox)
      scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  });
  const noteScroll = ({ currentTarget: log }: { currentTarget: HTMLElement }) => {
    following.current = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END_PX;
  };
  const last = state.events.at(-1)?.kind;
  const thinking =
    isRunning(state) && !state.draft && !/^(step_started|question|answered)$/.test(last ?? "");
  return (
    <main class="log" ref={scroller} onScroll={noteScroll} aria-live="polite">
      {!state.events.length && !state.outbox && <Welcome state={state} />}
      <Entries state={state} onSetUp={onSetUp} />
      {state.outbox && <p class="said unsent">{state.outbox.text}</p>}
      {state.draft && <Markdown text={state.draft} />}
      {thinking && (
        <p class="answered">
          <Icon name="spinner" /> Thinking…
        </p>
      )}
    </main>
  );
}
