// Turns lines into text. Refs are handed out here, so only what is shown gets one.
import { isSecret, nameOf, rawValue, stateOf } from "../controls";
import { clip, quote, tidy } from "../dom";
import { slotOf } from "../frames";
import { controlRef, mark, placeRef } from "../refs";
import type { Control, Line } from "./walk";

export interface Detail {
  links: boolean;
  longestValue: number;
}

/** Joins words as `tidy` would, but keeps the marks of refs. */
const squeeze = (pieces: string[]): string => pieces.join("").replace(/\s+/g, " ").trim();

const addressOf = (element: Element): string =>
  element instanceof HTMLAnchorElement && /^(https?|mailto|tel):/.test(element.href)
    ? element.href
    : "";

function control({ element, role, open }: Control, detail: Detail): string {
  const name = nameOf(element);
  const shown = open && !element.ariaLabel ? "" : name;
  const ref = `[${mark(controlRef(element, role, name))}]`;
  const address = detail.links ? addressOf(element) : "";
  const pieces = [role, shown && quote(shown), ref, stateOf(element, detail.longestValue), address];
  return ` ${pieces.filter(Boolean).join(" ")} `;
}

/** The host puts what the frame shows in its place. */
export const frameMark = (element: HTMLIFrameElement): string =>
  `\u0003${slotOf(element)} ${URL.parse(element.src)?.origin ?? ""}\u0002`;

function frame(element: HTMLIFrameElement): string {
  const title = tidy(element.title || element.ariaLabel || element.name);
  const name = title ? ` ${quote(clip(title, 60))}` : "";
  return `frame${name} [${mark(placeRef(element))}]${frameMark(element)}`;
}

function scroller(element: Element): string {
  const end = element.scrollHeight - element.clientHeight;
  const percent = Math.round((100 * element.scrollTop) / end);
  return `scroller [${mark(placeRef(element))}] at ${percent}%`;
}

const code = (line: Line): string =>
  line.parts
    .filter((part) => typeof part === "string")
    .join("")
    .trimEnd();

export function renderLine(line: Line, detail: Detail): string {
  if (line.kind === "frame") return frame(line.node as HTMLIFrameElement);
  if (line.kind === "scroller") return scroller(line.node as Element);
  const plain = line.parts.every((part) => typeof part === "string");
  if (line.kind === "code" && plain) return code(line);
  const text = squeeze(
    line.parts.map((part) => (typeof part === "string" ? part : control(part, detail))),
  );
  if (typeof line.kind !== "number") return text;
  return `heading ${plain ? quote(text) : text}`;
}

/** The words of a line, as a person would read them. */
export function wordsOf(line: Line): string {
  return squeeze(
    line.parts.map((part) => {
      if (typeof part === "string") return part;
      const value = isSecret(part.element) ? "" : (rawValue(part.element) ?? "");
      return part.open ? "" : ` ${nameOf(part.element)} ${value} `;
    }),
  );
}

function prose(line: Line, links: boolean): string {
  const addresses = new Set<string>();
  const pieces = line.parts.map((part) => {
    if (typeof part === "string") return part;
    if (links) addresses.add(addressOf(part.element));
    if (part.open) return "";
    const state = stateOf(part.element, 2000).replace(/ ?options=.*/, "");
    return state ? ` ${state} ` : "";
  });
  addresses.delete("");
  const text = squeeze(pieces);
  return text && [text, ...[...addresses].map((address) => `<${address}>`)].join(" ");
}

export function renderMarkdown(lines: Line[], links: boolean): string {
  const out: string[] = [];
  let previous: Line["kind"] = "text";
  for (const line of lines) {
    const { kind } = line;
    if (kind === "scroller") continue;
    const text = kind === "code" ? code(line) : prose(line, links);
    if (kind === "frame") out.push(frame(line.node as HTMLIFrameElement));
    else if (!text) continue;
    else if (typeof kind === "number") out.push(`\n${"#".repeat(kind)} ${text}`);
    else if (kind === "item") out.push(`- ${text}`);
    else if (kind === "row") {
      out.push(`| ${text} |`);
      if (previous !== "row") out.push(`|${"-|".repeat(text.split("|").length)}`);
    } else if (kind === "code") {
      const before = previous === "code" ? out.pop()?.slice(0, -4) : "```";
      out.push(`${before}\n${text}\n\`\`\``);
    } else out.push(text);
    previous = kind;
  }
  return out.join("\n").trim();
}

/** Errs on the high side for the usual tokenizers. */
export function tokensIn(text: string): number {
  return 1 + (text.match(/[A-Za-z]{1,7}|\d{1,3}|[^\sA-Za-z\d]/g)?.length ?? 0) * 0.95;
}
