// A model's Markdown. Its HTML stays text and its images stay words, so nothing remote loads.
import DOMPurify from "dompurify";
import { Marked } from "marked";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Citation } from "../shared/protocol";
import { showSource } from "./Evidence";
import { t } from "./words";

function asText(text: string): string {
  return Object.assign(document.createElement("span"), { textContent: text }).innerHTML;
}

const markdown = new Marked({
  breaks: true,
  renderer: { html: ({ text }) => asText(text), image: ({ text }) => asText(`[image: ${text}]`) },
});
const TAGS =
  "a p br hr strong em del code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table thead tbody tr th td";

// Stands where a citation does, through Markdown and the sanitiser.
const SLOT = /\ue000(\d+)\ue000/;

function withSlots(text: string, citations: Citation[]): string {
  let [done, rest] = ["", text.replaceAll("\ue000", "")];
  for (const [number, { mark }] of citations.entries()) {
    const at = rest.indexOf(mark);
    if (at < 0) continue;
    done += `${rest.slice(0, at).replace(/ $/, "")}\ue000${number}\ue000`;
    rest = rest.slice(at + mark.length);
  }
  return done + rest;
}

function citationButton(citation: Citation, number: number): HTMLElement {
  const { verified, quote } = citation;
  return Object.assign(document.createElement("button"), {
    type: "button",
    className: verified ? "citation" : "citation unverified",
    textContent: verified ? number : `⚠ ${t("unverified")}`,
    title: verified ? quote : t("unverifiedCitation"),
    ariaLabel: verified ? `${t("source", number)}: ${quote}` : null,
    onclick: () => showSource({ ...citation, doubt: verified ? undefined : "unverifiedCitation" }),
  });
}

function fillSlots(content: DocumentFragment, citations: Citation[]): void {
  const walker = document.createTreeWalker(content, NodeFilter.SHOW_TEXT);
  const holders: Text[] = [];
  while (walker.nextNode()) holders.push(walker.currentNode as Text);
  for (const holder of holders.filter(({ data }) => SLOT.test(data))) {
    const parts = holder.data.split(SLOT).map((part, i) => {
      const citation = i % 2 ? citations[Number(part)] : undefined;
      return citation ? citationButton(citation, Number(part) + 1) : part;
    });
    holder.replaceWith(...parts);
  }
}

export function Markdown({ text, citations = [] }: { text: string; citations?: Citation[] }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const content = DOMPurify.sanitize(
      markdown.parse(withSlots(text, citations), { async: false }),
      {
        ALLOWED_TAGS: TAGS.split(" "),
        ALLOWED_ATTR: ["href"],
        ALLOWED_URI_REGEXP: /^https?:/,
        RETURN_DOM_FRAGMENT: true,
      },
    );
    if (!content) return;
    for (const link of content.querySelectorAll("a")) {
      Object.assign(link, { target: "_blank", rel: "noreferrer", title: link.href });
    }
    fillSlots(content, citations);
    holder.current?.replaceChildren(content);
  }, [text]);
  return <div class="markdown" ref={holder} />;
}
