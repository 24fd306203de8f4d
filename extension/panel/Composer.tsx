import { useEffect, useRef, useState } from "preact/hooks";
import type { File as Wired } from "../shared/protocol";
import { answer, interrupt, requestAccess, send, update } from "./connection";
import { withFiles } from "./files";
import { Refused } from "./forms";
import { Icon, IconButton } from "./Icon";
import { useSharing } from "./sharing";
import { openQuestion, type State } from "./state";
import { t } from "./words";

function Chip({
  text,
  title,
  label,
  onRemove,
}: {
  text: string;
  title: string;
  label: string;
  onRemove(): void;
}) {
  return (
    <span class="chip" title={title}>
      <span>{text}</span>
      <IconButton icon="close" label={label} onClick={onRemove} />
    </span>
  );
}

function Picker({ sharing }: { sharing: ReturnType<typeof useSharing> }) {
  return (
    <fieldset class="picker" aria-label={t("tabsToShare")}>
      {!sharing.all.length && <p class="note">{t("noWebPage")}</p>}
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
  );
}

export function Composer({ state }: { state: State }) {
  const [text, setText] = useState("");
  const [files, setFiles] = useState<Wired[]>([]);
  const [picking, setPicking] = useState(false);
  const entry = useRef<HTMLTextAreaElement>(null);
  const chooser = useRef<HTMLInputElement>(null);
  const running = state.running !== null;
  const sharing = useSharing(!running);
  const asked = openQuestion(state);
  const ready = text.trim() !== "" && !state.outbox && state.session !== null;

  useEffect(() => entry.current?.focus(), [state.session]);
  // A message that the host refused comes back, to be mended or sent again.
  useEffect(() => {
    if (state.refusal?.request !== "send" || !state.outbox) return;
    setText(state.outbox.text);
    setFiles(state.outbox.files);
    update({ outbox: null });
  }, [state.refusal]);

  const attach = (added: FileList | null | undefined) =>
    withFiles(files, [...(added ?? [])]).then(
      (all) => {
        setFiles(all);
        update({ refusal: null });
      },
      ({ message }) => update({ refusal: { type: "refusal", request: "send", text: message } }),
    );
  const takeFiles = (event: Event, from: DataTransfer | null) => {
    if (!from?.files.length) return;
    event.preventDefault();
    void attach(from.files);
  };
  const submit = async (event: Event) => {
    event.preventDefault();
    if (!ready) return;
    const tabs = sharing.shared.map(({ id, url }) => ({ id, url }));
    setText("");
    setFiles([]);
    setPicking(false);
    sharing.sent();
    if (asked && !files.length && !tabs.length) return answer(asked, { text: text.trim() });
    // If Chrome says no, the message still goes, and a card asks again when the page is needed.
    await requestAccess(tabs.map(({ url }) => `*://${new URL(url).hostname}/*`));
    send(text.trim(), { tabs, files });
  };
  // Some input methods end a composition with an Enter that only its key code gives away.
  const sendOnEnter = (event: KeyboardEvent) =>
    event.key === "Enter" &&
    !event.shiftKey &&
    !event.isComposing &&
    event.keyCode !== 229 &&
    submit(event);

  return (
    <form
      class="composer"
      onSubmit={submit}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => takeFiles(event, event.dataTransfer)}
    >
      <Refused state={state} requests={["send"]} />
      {picking && <Picker sharing={sharing} />}
      {running && (
        <div class="controls">
          <button type="button" onClick={() => interrupt("pause")}>
            <Icon name="pause" /> {t("pause")}
          </button>
          <button type="button" onClick={() => interrupt("take_over")}>
            <Icon name="pointer" /> {t("takeOver")}
          </button>
        </div>
      )}
      <div class="box">
        <div class="chips">
          {sharing.shared.map((tab) => (
            <Chip
              key={tab.id}
              text={tab.title}
              title={tab.url}
              label={t("doNotShare", tab.title)}
              onRemove={() => sharing.toggle(tab)}
            />
          ))}
          {files.map((file) => (
            <Chip
              key={file.name}
              text={`📎 ${file.name}`}
              title={file.name}
              label={t("remove", file.name)}
              onRemove={() => setFiles(files.filter((each) => each !== file))}
            />
          ))}
        </div>
        <textarea
          ref={entry}
          aria-label={t("message")}
          placeholder={t(
            asked ? "placeholderAsked" : running ? "placeholderRunning" : "placeholder",
          )}
          rows={1}
          value={text}
          onInput={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={sendOnEnter}
          // Copied cells come with a picture of themselves, and the text is what is meant.
          onPaste={(event) =>
            event.clipboardData?.getData("text") || takeFiles(event, event.clipboardData)
          }
        />
        <div class="entry">
          <IconButton icon="attach" label={t("attach")} onClick={() => chooser.current?.click()} />
          <input
            ref={chooser}
            type="file"
            multiple
            hidden
            onChange={({ currentTarget }) =>
              attach(currentTarget.files).then(() => Object.assign(currentTarget, { value: "" }))
            }
          />
          <button
            type="button"
            class="add"
            aria-expanded={picking}
            onClick={() => setPicking(!picking)}
          >
            <Icon name="plus" /> {t("addTabs")}
          </button>
          <label class="watch" title={t("readOnlyAbout")}>
            <input
              type="checkbox"
              name="read-only"
              disabled={running}
              checked={state.readOnly}
              onChange={() => update({ readOnly: !state.readOnly })}
            />
            {t("readOnly")}
          </label>
          {running && (
            <IconButton
              icon="stop"
              primary={!ready}
              label={t("stop")}
              onClick={() => interrupt("stop")}
            />
          )}
          {(!running || ready) && (
            <button
              type="submit"
              class="round primary"
              aria-label={t("send")}
              title={t("send")}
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
