import { useEffect, useState } from "preact/hooks";
import { requestAccess, send, stop, update } from "./connection";
import { Icon, IconButton } from "./Icon";
import { useSharing } from "./sharing";
import { isRunning, type State } from "./state";

export function Composer({ state }: { state: State }) {
  const [text, setText] = useState("");
  const [picking, setPicking] = useState(false);
  const sharing = useSharing();
  const running = isRunning(state);
  const refusal = /^(connect_model|set_)/.test(state.refusal?.request ?? "") ? null : state.refusal;
  const ready = text.trim() !== "" && !running && !state.outbox && state.session !== null;

  // A message that the host refused comes back, to be mended or sent again.
  useEffect(() => {
    if (refusal?.request !== "send" || !state.outbox) return;
    setText(state.outbox.text);
    update({ outbox: null });
  }, [refusal]);

  const submit = async (event: Event) => {
    event.preventDefault();
    if (!ready) return;
    const tabs = sharing.shared.map(({ id, url }) => ({ id, url }));
    setText("");
    setPicking(false);
    sharing.sent();
    // If Chrome says no, the message still goes, and a card asks again when the page is needed.
    await requestAccess(tabs.map(({ url }) => `*://${new URL(url).hostname}/*`));
    send(text.trim(), tabs);
  };

  return (
    <form class="composer" onSubmit={submit}>
      {refusal && (
        <p class="error" role="alert">
          {refusal.text}
        </p>
      )}
      {picking && (
        <fieldset class="picker" aria-label="Tabs to share">
          {!sharing.all.length && <p class="note">No web page is open.</p>}
          {sharing.all.map((tab) => (
            <label key={tab.id} title={tab.url}>
              <input
                type="checkbox"
                checked={sharing.shared.includes(tab)}
                onChange={() => sharing.toggle(tab)}
              />
              <span>{tab.title}</span>
              <small>{new URL(tab.url).hostname}</small>
            </label>
          ))}
        </fieldset>
      )}
      <div class="box">
        <div class="chips">
          {sharing.shared.map((tab) => (
            <span class="chip" key={tab.id} title={tab.url}>
              <span>{tab.title}</span>
              <IconButton
                icon="close"
                label={`Do not share ${tab.title}`}
                onClick={() => sharing.toggle(tab)}
              />
            </span>
          ))}
          <button
            type="button"
            class="add"
            aria-expanded={picking}
            onClick={() => setPicking(!picking)}
          >
            <Icon name="plus" /> Add tabs
          </button>
          <label class="watch" title="Follow links and search, but change nothing">
            <input
              type="checkbox"
              name="read-only"
              disabled={running}
              checked={state.readOnly}
              onChange={() => update({ readOnly: !state.readOnly })}
            />
            Read-only
          </label>
        </div>
        <div class="entry">
          <textarea
            aria-label="Message"
            placeholder="Ask, or give a task"
            rows={1}
            value={text}
            onInput={({ currentTarget }) => setText(currentTarget.value)}
            onKeyDown={(event) =>
              event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)
            }
          />
          {running ? (
            <IconButton icon="stop" primary label="Stop" onClick={stop} />
          ) : (
            <button
              type="submit"
              class="round primary"
              aria-label="Send"
              title="Send"
              disabled={!ready}
            >
              <Icon name="send" />
            </button>
          )}
        </div>
      </div>
    </form>
  );
}
