import { useState } from "preact/hooks";
import type { Answered, Question } from "../shared/protocol";
import { requestAccess, tell } from "./connection";
import { Icon } from "./Icon";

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
  const reply = (allow: boolean) => tell({ type: "answer", question: question.id, allow });
  const allow = async () => {
    const granted = await requestAccess(question.origins);
    setRefusedByChrome(!granted);
    if (granted) reply(true);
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
        <button type="button" class="primary" onClick={allow}>
          Allow
        </button>
      </div>
    </section>
  );
}
