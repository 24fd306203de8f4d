import { basicSetup, EditorView } from "codemirror";

const height = EditorView.theme({ "&": { height: "300px" } });
const view = new EditorView({ doc: START, extensions: [basicSetup, height], parent: root });
window.state = () => view.state.doc.toString();
