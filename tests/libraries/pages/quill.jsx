import "quill/dist/quill.core.css";
import Quill from "quill";

const quill = new Quill(root);
quill.setText(START);
window.state = () => quill.getText().trimEnd();
