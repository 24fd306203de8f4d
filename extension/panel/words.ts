// The panel's words, from `_locales`. They are bundled, and not asked of `chrome.i18n`: once a window
// has closed while it was loading, that can answer with nothing until the extension's process ends.
import ENGLISH from "../static/_locales/en/messages.json";
import CHINESE from "../static/_locales/zh_CN/messages.json";

export type Key = keyof typeof ENGLISH;

const MESSAGES = /^zh(-CN|-Hans|$)/.test(chrome.i18n.getUILanguage()) ? CHINESE : ENGLISH;

export const t = (key: Key, ...values: (string | number)[]): string =>
  MESSAGES[key].message.replace(/\$(\d)/g, (_, number) => String(values[number - 1]));

export const language = t("language");

// The host writes English, which models and the command line get too. Each `host_` message is one
// of its sentences, so the English catalogue is also the pattern that recognises it.
const SENTENCES = Object.entries(language === "en" ? {} : ENGLISH)
  .filter(([key]) => key.startsWith("host_"))
  .map(([key, { message }]) => {
    const literal = message.replace(/[.?()]/g, "\\$&");
    return { key: key as Key, pattern: new RegExp(`^${literal.replace(/\$\d/g, "(.+)")}$`, "s") };
  });

function translate(line: string, depth: number): string {
  for (const { key, pattern } of depth < 2 ? SENTENCES : []) {
    const values = pattern.exec(line)?.slice(1);
    // A value after a label is a page's or the user's, and is shown as it is.
    const nests = !/^host_(page|for|amounts|into|text|items)$/.test(key);
    if (values)
      return t(key, ...values.map((value) => (nests ? translate(value, depth + 1) : value)));
  }
  return line;
}

export const fromHost = (text: string): string =>
  text
    .split("\n")
    .map((line) => translate(line, 0))
    .join("\n");

export const count = (value: number): string =>
  new Intl.NumberFormat(language, { notation: "compact", maximumFractionDigits: 1 }).format(value);

export const dollars = (value: number): string => `$${value.toFixed(value < 0.1 ? 4 : 2)}`;

export function when(seconds: number): string {
  const date = new Date(seconds * 1000);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(language, today ? { timeStyle: "short" } : { dateStyle: "medium" });
}
