import Sortable from "sortablejs";

root.innerHTML = ["One", "Two", "Three", "Four"]
  .map((name) => `<div data-id="${name}" style="padding:12px">${name}</div>`)
  .join("");
const sortable = Sortable.create(root, {
  animation: 150,
  forceFallback: location.search.includes("pointer"),
});
window.state = () => sortable.toArray();
