import { editor } from "monaco-editor";

root.style.height = "300px";
const made = editor.create(root, {
  value: START,
  editContext: !location.search.includes("textarea"),
});
window.state = () => made.getValue();
