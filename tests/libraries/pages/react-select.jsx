import { createRoot } from "react-dom/client";
import Select from "react-select";
import AsyncSelect from "react-select/async";

const options = ["Apple", "Cherry", "Cherry plum", "Date"].map((label) => ({
  label,
  value: label,
}));
const search = (text) =>
  new Promise((done) =>
    setTimeout(
      done,
      150,
      options.filter(({ label }) => label.includes(text)),
    ),
  );
const chosen = {};
window.state = () => chosen;

createRoot(root).render(
  <>
    <Select
      aria-label="Fruit"
      options={options}
      onChange={({ value }) => Object.assign(chosen, { fruit: value })}
      menuPortalTarget={document.body}
    />
    <AsyncSelect
      aria-label="Remote"
      loadOptions={search}
      onChange={({ value }) => Object.assign(chosen, { remote: value })}
    />
  </>,
);
