import { useState } from "preact/hooks";
import type { Answer, Answered, Question } from "../shared/protocol";
import { answer, requestAccess } from "./connection";
import { submitted } from "./forms";
import { Icon } from "./Icon";
import { fromHost, t } from "./words";

const MOST_TIMES = 1000;

/** Unlike the others, its words are the model's, and no answer to it allows anything. */
function ModelsQuestion({ question }: { question: Question }) {
  return (
    <section class="question asked" role="alert">
      <small>{t("modelAsks")}</small>
      <h2>{question.title}</h2>
      {question.options.map((text) => (
        <button key={text} type="button" class="offer" onClick={() => answer(question, { text })}>
          {text}
        </button>
      ))}
      <form onSubmit={submitted((value) => answer(question, { text: value("text") }))}>
        <input
          name="text"
          required
          autocomplete="off"
          aria-label={t("yourAnswer")}
          placeholder={t("yourAnswer")}
        />
        <button type="submit">{t("answer")}</button>
      </form>
    </section>
  );
}

function Permission({ question }: { question: Question }) {
  const [refusedByChrome, setRefusedByChrome] = useState(false);
  const [times, setTimes] = useState(10);
  const { topic } = question;
  const allow = (scope: Answer["scope"]) => async () => {
    const granted = await requestAccess(question.origins);
    setRefusedByChrome(!granted);
    if (granted) answer(question, { scope, times: topic === "flow" ? MOST_TIMES : times });
  };
  return (
    <section class="question" role="alert">
      <h2>{fromHost(question.title)}</h2>
      <ul tabIndex={0}>
        {question.details.map((detail) => (
          <li key={detail}>{detail.includes("\n") ? detail : fromHost(detail)}</li>
        ))}
      </ul>
      {refusedByChrome && <p class="error">{t("chromeRefused")}</p>}
      <div class="buttons">
        <button type="button" onClick={() => answer(question, { allow: false })}>
          {t("deny")}
        </button>
        <button type="button" class="primary" onClick={allow("once")}>
          {t("allow")}
        </button>
      </div>
      <div class="wider">
        {topic === "site" && (
          <button type="button" onClick={allow("always")}>
            {t("allowAlways")}
          </button>
        )}
        {topic === "flow" && (
          <button type="button" onClick={allow("task")}>
            {t("allowFlow")}
          </button>
        )}
        {question.items > 1 && (
          <button type="button" onClick={allow("task")}>
            {t("allowItems", question.items)}
          </button>
        )}
        {topic === "action" && !question.items && (
          <>
            <button type="button" title={t("allowTimesAbout")} onClick={allow("task")}>
              {t("allowTimes")}
            </button>
            <input
              type="number"
              aria-label={t("times")}
              min={1}
              max={MOST_TIMES}
              defaultValue={times}
              onInput={({ currentTarget }) =>
                setTimes(Math.min(MOST_TIMES, Math.max(1, Math.floor(Number(currentTarget.value)))))
              }
            />
            {t("times")}
          </>
        )}
      </div>
    </section>
  );
}

export function QuestionCard({ question, answered }: { question: Question; answered?: Answered }) {
  const byModel = question.topic === "ask";
  if (!answered)
    return byModel ? <ModelsQuestion question={question} /> : <Permission question={question} />;
  return (
    <p class="answered">
      <Icon name={answered.answer === "allowed" ? "check" : "close"} />
      <span>
        {byModel ? question.title : fromHost(question.title)}{" "}
        <b>{answered.text || t(answered.answer)}</b>
      </span>
    </p>
  );
}
