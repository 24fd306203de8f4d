import "prosemirror-view/style/prosemirror.css";
import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";

const doc = schema.node(
  "doc",
  null,
  START.split("\n").map((line) => schema.node("paragraph", null, schema.text(line))),
);
const view = new EditorView(root, {
  state: EditorState.create({ doc, plugins: [keymap(baseKeymap)] }),
});
window.state = () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n");
