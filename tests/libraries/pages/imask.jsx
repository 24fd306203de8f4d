import IMask from "imask";

root.innerHTML = '<input aria-label="Phone" value="1112223333">';
const mask = IMask(root.firstChild, { mask: "(000) 000-0000" });
window.state = () => mask.unmaskedValue;
