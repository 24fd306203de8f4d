import { useState } from "preact/hooks";
import type { Answer, Answered, Question } from "../shared/protocol";
import { requestAccess, tell } from "./connection";
import { Icon } from "./Icon";

const MOST_TIMES = 1000;
const OUTCOMES: Record<Answered["answer"], string> = {
  allowed: "Allowed",
  denied: "Not allowed",
  expired: "Not answered",
};

export function QuestionCard({
  question,
  answer,
}: {
  question: Question;
  answer?: Answered["answer"];
}) {
  const [refusedByChrome, setRefusedByChrome] = useState(false);
  const [times, setTimes] = useState(10);
  const reply = (allow: boolean, scope: Answer["scope"] = "once") =>
    tell({
      type: "answer",
      question: question.id,
      allow,
      scope,
      times: question.topic === "flow" ? MOST_TIMES : times,
    });
  const allow = (scope: Answer["scope"]) => async () => {
    const granted = await requestAccess(question.origins);
    setRefusedByChrome(!granted);
    if (granted) reply(true, scope);
  };

  if (answer) {
    return (
      <p class="answered">
        <Icon name={answer === "allowed" ? "check" : "close"} />
        <span>
          {question.title} <b>{OUTCOMES[answer]}</b>
        </span>
      </p>
    );
  }
  return (
    <section class="question" role="alert">
      <h2>{question.title}</h2>
      <ul>
        {question.details.map((detail) => (
          <li key={detail}>{detail}</li>
        ))}
      </ul>
      {refusedByChrome && (
        <p class="error">Chrome did not give access. Allow again, and confirm in its prompt.</p>
      )}
      <div class="buttons">
        <button type="button" onClick={() => reply(false)}>
          Don't allow
        </button>
        <button type="button" class="primary" onClick={allow("once")}>
          Allow
        </button>
      </div>
      <div class="wider">
        {question.topic === "site" && (
          <button type="button" onClick={allow("always")}>
            Always allow this site
          </button>
        )}
        {question.topic === "flow" && (
          <button type="button" onClick={allow("task")}>
            For this task, any text between these sites
          </button>
        )}
        {question.topic === "action" && (
          <>
            <button
              type="button"
              title="The same control on this page, with any values"
              onClick={allow("task")}
            >
              For this task, with any values, up to
            </button>
            <input
              type="number"
              aria-label="Times"
              min={1}
              max={MOST_TIMES}
              defaultValue={times}
              onInput={({ currentTarget }) =>
                setTimes(Math.min(MOST_TIMES, Math.max(1, Math.floor(Number(currentTarget.value)))))
              }
            />
            times
          </>
        )}
      </div>
    </section>
  );
}
