import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";

const editor = createEditor({ onError: reportError });
root.contentEditable = true;
editor.setRootElement(root);
registerRichText(editor);
editor.update(() => {
  for (const line of START.split("\n"))
    $getRoot().append($createParagraphNode().append($createTextNode(line)));
});
window.state = () => editor.read(() => $getRoot().getTextContent().replaceAll("\n\n", "\n"));
