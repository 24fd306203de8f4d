// The session's event log, as a conversation.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Answered, Logged, Progress, StepEnded, StepStarted } from "../shared/protocol";
import { AllSitesOffer } from "./AllSitesOffer";
import { tell } from "./connection";
import { Ending } from "./Ending";
import { Icon, type IconName } from "./Icon";
import { ListProgress } from "./ListProgress";
import { Markdown } from "./Markdown";
import { QuestionCard } from "./QuestionCard";
import { SaveRoutine } from "./Routines";
import type { Event, State } from "./state";
import { fromHost, t } from "./words";

const NEAR_THE_END_PX = 80;
const NEAR_THE_START_PX = 600;

interface FoldedProps {
  kind: string;
  icon: IconName;
  label: ComponentChildren;
  detail: string;
}

function Folded({ kind, icon, label, detail }: FoldedProps) {
  const [open, setOpen] = useState(false);
  return (
    <details class={kind} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name={icon} />
        <span>{label}</span>
      </summary>
      {open && <pre tabIndex={0}>{detail}</pre>}
    </details>
  );
}

function Step({ step, end, live }: { step: StepStarted; end?: StepEnded; live: boolean }) {
  const did = (end?.did ?? []).map(fromHost);
  const done = did.length > 1 ? t("stepsOf", did.at(-1) ?? "", did.length) : did[0];
  const words = (end?.ok && done) || fromHost(step.summary);
  return (
    <Folded
      kind={end?.ok === false ? "step failed" : "step"}
      icon={end?.ok ? "check" : !end && live ? "spinner" : "close"}
      label={end?.ok === false ? `${t("failed")}: ${words}` : words}
      detail={end ? [...did, end.detail].join("\n") : t(live ? "running" : "interrupted")}
    />
  );
}

function Said({ text, files, unsent }: { text: string; files: string[]; unsent?: boolean }) {
  return (
    <p class={unsent ? "said unsent" : "said"}>
      {text}
      {files.map((name) => (
        <small key={name}>📎 {name}</small>
      ))}
    </p>
  );
}

interface EntryProps {
  event: Event;
  /** The later event that ends a step or answers a question. */
  outcome: StepEnded | Answered | Progress | undefined;
  items: State["items"][string] | undefined;
  /** A step that still runs, or the ending that can be continued. */
  live: boolean;
}

function draw({ event, outcome, items, live }: EntryProps) {
  switch (event.kind) {
    case "turn_started":
    case "corrected":
      return <Said text={event.text} files={event.files} />;
    case "model_said":
      return <Markdown text={event.text} />;
    case "reasoned":
      return <Folded kind="reasoning" icon="thought" label={t("reasoning")} detail={event.text} />;
    case "step_started":
      return <Step step={event} end={outcome as StepEnded} live={live} />;
    case "question":
      return <QuestionCard question={event} answered={outcome as Answered | undefined} />;
    case "progress":
      return <ListProgress progress={outcome as Progress} items={items} />;
    case "notice":
      return <p class="note">{fromHost(event.text)}</p>;
    case "turn_ended":
      return <Ending ended={event} last={live} />;
    default:
      return null;
  }
}

/** A long chat is not drawn again for each new event. */
const Entry = (props: EntryProps) =>
  useMemo(() => draw(props), [props.event, props.outcome, props.items, props.live]);

function idOf(event: Event): string {
  if (event.kind === "progress") return event.batch;
  return event.kind === "step_started" ? event.call : event.kind === "question" ? event.id : "";
}

function entries(log: Logged[], items: State["items"], mayContinue: boolean) {
  const outcomes = new Map<string, EntryProps["outcome"]>();
  for (const { event } of log) {
    if (event.kind === "step_ended") outcomes.set(event.call, event);
    if (event.kind === "answered") outcomes.set(event.id, event);
    if (event.kind === "progress") outcomes.set(event.batch, event);
  }
  const lastBreak = log.findLastIndex(({ event }) => /^(turn_ended|corrected)$/.test(event.kind));
  const started = new Set<string>();
  return log.flatMap(({ event, sequence }, at) => {
    const id = idOf(event);
    // A step that is resumed after a restart starts twice, and shows once.
    if (/^(step_ended|answered|recorded)$/.test(event.kind) || (id && started.has(id))) return [];
    if (id) started.add(id);
    const live = event.kind === "turn_ended" ? at === lastBreak && mayContinue : at > lastBreak;
    return (
      <Entry
        key={sequence}
        event={event}
        outcome={outcomes.get(id)}
        items={items[id]}
        live={live}
      />
    );
  });
}

function Welcome({ state }: { state: State }) {
  if (state.kind !== "chat") return <p class="note">{t("drivenElsewhere")}</p>;
  return (
    <div class="welcome">
      <img src="icon-128.png" alt="" />
      <h2>{t("welcome")}</h2>
      <p>{t("welcomeAbout")}</p>
      <AllSitesOffer />
    </div>
  );
}

export function Log({ state }: { state: State }) {
  const { log, outbox, running } = state;
  const first = log[0]?.sequence ?? 1;
  const scroller = useRef<HTMLDivElement>(null);
  const place = useRef({ fromEnd: 0, first, askedBefore: 0 }).current;
  useLayoutEffect(() => {
    const box = scroller.current;
    if (outbox || place.fromEnd < NEAR_THE_END_PX) place.fromEnd = 0;
    // Earlier events arrive above, and what the user is reading stays where it is.
    if (box && (place.fromEnd === 0 || first < place.first))
      box.scrollTop = box.scrollHeight - box.clientHeight - place.fromEnd;
    place.first = first;
  });
  const listEarlier = () => {
    place.askedBefore = first;
    tell({ type: "list_earlier", before: first });
  };
  const scrolled = ({ currentTarget: box }: { currentTarget: HTMLElement }) => {
    place.fromEnd = box.scrollHeight - box.scrollTop - box.clientHeight;
    if (box.scrollTop < NEAR_THE_START_PX && first > 1 && place.askedBefore !== first)
      listEarlier();
  };
  const mayContinue = state.kind === "chat" && !running && !outbox;
  const shown = useMemo(
    () => entries(log, state.items, mayContinue),
    [log, state.items, mayContinue],
  );
  const waiting = /^(step_started|question|answered|progress|recorded)$/.test(
    log.at(-1)?.event.kind ?? "",
  );
  return (
    <div
      class="log"
      role="log"
      aria-label={t("conversation")}
      tabIndex={0}
      ref={scroller}
      onScroll={scrolled}
    >
      {!log.length && !outbox && <Welcome state={state} />}
      {first > 1 && (
        <button type="button" onClick={listEarlier}>
          {t("earlier")}
        </button>
      )}
      {shown}
      {state.saving && <SaveRoutine state={state} turn={state.saving} />}
      {outbox && <Said text={outbox.text} files={outbox.files.map(({ name }) => name)} unsent />}
      {/* A screen reader gets the finished reply once, not every piece of it. */}
      {state.draft && (
        <div aria-live="off">
          <Markdown text={state.draft} />
        </div>
      )}
      {running && !state.draft && !waiting && (
        <p class="answered" aria-live="off">
          <Icon name="spinner" /> {t("thinking")}
        </p>
      )}
    </div>
  );
}
