// The state that goes with every answer, with the signs by which the host recognises a wall.
import type { PageState, Signs } from "../shared/protocol";
import { FIELDS, isCardNumber, isPassword } from "./controls";
import { clip, is, isShown, scanFor, tidy } from "./dom";
import { currentToken, instance } from "./generation";
import { refCount } from "./refs";

const CAPTCHA = [
  "[id*=captcha i]",
  "[class*=captcha i]:not(.grecaptcha-badge,.grecaptcha-badge *)",
  "[class*=turnstile i]",
  "#challenge-form",
  "#challenge-stage",
  "iframe[src*=captcha i]:not([src*='size=invisible'])",
  "iframe[src*='challenges.']",
  "iframe[title*=challenge i]",
].join();
const CARD_FRAME = "iframe[title*='card number' i],iframe[title*='card payment' i]";

/** The invisible kind of captcha hangs on a form's button or on the whole page, and is no puzzle. */
export const isCaptcha = (element: Element): boolean =>
  is(element, CAPTCHA) && !is(element, "html,body,button,script");

function proseChars(): number {
  let chars = 0;
  for (const block of document.querySelectorAll("p,td,dd,pre,blockquote")) {
    if (!block.closest("form,header,footer,nav")) chars += block.textContent.length;
    if (chars > 10_000) break;
  }
  return chars;
}

function signs(): Signs {
  const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const fields = [...document.querySelectorAll(FIELDS)].slice(0, 200).filter(isShown);
  // Searching a huge page for a captcha is slow, and a page that large is not a challenge.
  const small = document.all.length < 3000;
  const captchas = [...(small ? document.querySelectorAll(CAPTCHA) : [])].filter(isCaptcha);
  const found = {
    password: fields.some(isPassword),
    card: fields.some(isCardNumber) || scanFor(["iframe"], CARD_FRAME).some(isShown),
    captcha: captchas.some(isShown),
  };
  const ordinary = fields.filter(
    (field) =>
      !field.matches("[type=submit],[type=button],[type=search]") &&
      !captchas.some((captcha) => captcha.contains(field)),
  );
  return {
    status: entry?.responseStatus ?? 0,
    ...found,
    fields: ordinary.length,
    prose_chars: Object.values(found).includes(true) ? proseChars() : 0,
  };
}

export function pageState(): PageState {
  return {
    instance,
    token: currentToken(),
    url: location.href,
    title: clip(tidy(document.title), 200),
    ready: document.readyState,
    ref_count: refCount,
    signs: signs(),
  };
}
