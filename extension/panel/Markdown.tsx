// A model's Markdown. Its HTML stays text and its images stay words, so nothing remote loads.
import DOMPurify from "dompurify";
import { Marked } from "marked";
import { useLayoutEffect, useRef } from "preact/hooks";

function asText(text: string): string {
  return Object.assign(document.createElement("span"), { textContent: text }).innerHTML;
}

const markdown = new Marked({
  breaks: true,
  renderer: { html: ({ text }) => asText(text), image: ({ text }) => asText(`[image: ${text}]`) },
});
const TAGS =
  "a p br hr strong em del code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table thead tbody tr th td";

export function Markdown({ text }: { text: string }) {
  const holder = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const content = DOMPurify.sanitize(markdown.parse(text, { async: false }), {
      ALLOWED_TAGS: TAGS.split(" "),
      ALLOWED_ATTR: ["href"],
      ALLOWED_URI_REGEXP: /^https?:/,
      RETURN_DOM_FRAGMENT: true,
    });
    if (!content) return;
    for (const link of content.querySelectorAll("a")) {
      Object.assign(link, { target: "_blank", rel: "noreferrer", title: link.href });
    }
    holder.current?.replaceChildren(content);
  }, [text]);
  return <div class="markdown" ref={holder} />;
}
