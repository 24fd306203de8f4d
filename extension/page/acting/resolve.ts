// Finds the element of a step, and describes what the step would do, for the host to judge.
import type { Gesture, Resolve, Target } from "../../shared/protocol";
import { isCardField, isPassword, isSecret, learnListeners, nameOf, roleOf } from "../controls";
import { clip, focused, is, lineage } from "../dom";
import { locatorOf, rowName } from "../locator";
import { controlRef, placeRef } from "../refs";
import { isCaptcha, pageState } from "../signs";
import { formOfTool, refreshTools, toolFor } from "../webmcp";
import {
  amountsNear,
  defaultButton,
  fieldsIn,
  formFacts,
  formOf,
  hiddenValuesIn,
  isSubmitter,
  scopeOf,
  submitsOnEnter,
  valuesIn,
} from "./forms";
import { parseChord, takesText } from "./keyboard";
import { elementAtSpot } from "./spots";
import { strayedActions } from "./strays";

/** Whether the gesture presses something, as opposed to filling it in or moving about. */
function activates(element: Element, { verb, text }: Gesture): boolean {
  // These click their element too, which matters when it is a button in all but name.
  if (/^(select|check|uncheck)$/.test(verb))
    return /^(button|link|clickable|menuitem)$/.test(roleOf(element) ?? "button");
  if (verb !== "press") return /^(double_)?click$/.test(verb) && !takesText(element);
  const { key, ctrlKey, metaKey } = parseChord(text);
  if (key === "Enter") return true;
  return takesText(element)
    ? Boolean(ctrlKey || metaKey) && key === "s"
    : !/^(Tab|Escape|Arrow|Page|Home|End)/.test(key);
}

function hintsOf(element: Element): string {
  const names = [
    "id",
    "name",
    "class",
    "rel",
    "data-action",
    "data-testid",
    "data-method",
    "data-turbo-method",
  ];
  return clip(
    names
      .map((name) => element.getAttribute(name) ?? "")
      .join(" ")
      .trim(),
    200,
  );
}

/** FNV-1a. It notices a change; it is no defence against the page, which owns the values anyway. */
function digest(text: string): string {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return `${(hash >>> 0).toString(36)}.${text.length}`;
}

type Facts = Omit<Target, "page" | "ref" | "role" | "name" | "row" | "strayed">;

export function factsOf(element: Element, gesture: Gesture): Facts {
  const active = activates(element, gesture);
  const byEnter = active && gesture.verb === "press" && submitsOnEnter(element);
  const form = formOf(element);
  // A ref may be to something inside the button or link that does the work.
  const inner = lineage(element).find((node) => is(node, "label") || roleOf(node)) ?? element;
  const behind =
    inner instanceof HTMLLabelElement && inner.control && isSubmitter(inner.control)
      ? inner.control
      : inner;
  const pressed = !active ? element : byEnter && form ? (defaultButton(form) ?? element) : behind;
  const isLink = active && pressed instanceof HTMLAnchorElement;
  const scope = scopeOf(pressed);
  const submits =
    form && active && (byEnter || isSubmitter(pressed)) ? formFacts(form, pressed) : null;
  const fields = fieldsIn(scope);
  const sendsFields = active && !isLink;
  const filledPassword = fields.some(
    (field) => isPassword(field) && (field as HTMLInputElement).value,
  );
  const card = isCardField(element) || (submits !== null && fields.some(isCardField));
  const facts = {
    locator: locatorOf(pressed),
    activates: active,
    writes: false,
    submits,
    link: isLink && /^https?:/.test(pressed.href) ? pressed.href : null,
    values: sendsFields ? valuesIn(scope) : [],
    amounts: sendsFields ? amountsNear(pressed) : [],
    secret: isSecret(element),
    searches:
      is(element, "[type=search],[role=searchbox]") ||
      (form !== null && formFacts(form, form).search),
    credentials: sendsFields ? filledPassword : isPassword(element) && gesture.verb !== "click",
    guarded: card
      ? ("card" as const)
      : lineage(element).some(isCaptcha)
        ? ("captcha" as const)
        : null,
  };
  const seal = digest(JSON.stringify([facts, sendsFields ? hiddenValuesIn(scope) : []]));
  return { ...facts, hints: hintsOf(pressed), seal };
}

export function toolFacts({ at, text }: Gesture): Facts {
  const input = JSON.parse(text);
  const tool = toolFor(at.name, input);
  const form = formOfTool(tool);
  const facts = {
    locator: { role: "page tool", name: tool.name, context: "" },
    activates: true,
    writes: tool.annotations?.readOnlyHint !== true,
    submits: form && formFacts(form, form),
    link: null,
    values: Object.entries(input)
      .sort()
      .map(([label, value]) => ({ label, value: JSON.stringify(value) })),
    amounts: [],
    secret: false,
    searches: false,
    credentials: form !== null && fieldsIn(form).some(isPassword),
    guarded: form && fieldsIn(form).some(isCardField) ? ("card" as const) : null,
  };
  return { ...facts, hints: "", seal: digest(JSON.stringify(facts)) };
}

export async function resolve({ gesture }: Resolve): Promise<Target> {
  const rest = () => ({ strayed: strayedActions(), page: pageState() });
  if (gesture.verb === "page_tool") {
    await refreshTools();
    const facts = toolFacts(gesture);
    return {
      ref: placeRef(document.documentElement),
      role: facts.locator.role,
      name: facts.locator.name,
      row: "",
      ...facts,
      ...rest(),
    };
  }
  learnListeners();
  const element =
    elementAtSpot(gesture.at) ?? (gesture.verb === "press" ? focused() : document.documentElement);
  const role = roleOf(element);
  const name = role ? nameOf(element) : (gesture.at.name ?? "");
  const ref = gesture.at.ref ?? (role ? controlRef(element, role, name) : placeRef(element));
  return {
    ref,
    role: role ?? (name && "text"),
    name,
    row: role ? rowName(element) : "",
    ...factsOf(element, gesture),
    ...rest(),
  };
}
