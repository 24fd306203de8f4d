// Finds the element of a step, and describes what the step would do, for the host to judge.
import { Failure } from "../../shared/failure";
import type { Gesture, Resolve, Target } from "../../shared/protocol";
import { isCardField, isPassword, isSecret, nameOf, roleOf } from "../controls";
import { clip, focused, lineage, quote } from "../dom";
import { contextOf, locatorOf } from "../locator";
import { controlRef, elementOf, placeRef } from "../refs";
import { fold } from "../seeing/find";
import { type Control, walk } from "../seeing/walk";
import { isCaptcha, pageState } from "../signs";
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
import { strayedActions } from "./strays";

/** Null if nothing here has the name; another frame may. */
function named(name: string, role: string | null): Element | null {
  const wanted = fold(name);
  const controls = walk(document.documentElement)
    .flatMap((line) => line.parts)
    .filter((part): part is Control => typeof part !== "string" && (!role || part.role === role));
  const loosely = (text: string) => fold(text).replace(/[\s:*]+$/, "");
  const exact = controls.filter(({ element }) => fold(nameOf(element)) === wanted);
  const found = exact.length
    ? exact
    : controls.filter(({ element }) => loosely(nameOf(element)) === loosely(name));
  if (found.length < 2) return found[0]?.element ?? null;
  const choices = found
    .slice(0, 6)
    .map(({ element, role }) => `${role} ${clip(contextOf(element), 40)}`.trim());
  throw new Failure(
    "bad_arguments",
    `${found.length} controls are named ${quote(name)}: ${choices.join("; ")}. Use find and give a ref.`,
  );
}

/** Whether the gesture presses something, as opposed to filling it in or moving about. */
function activates(element: Element, { verb, text }: Gesture): boolean {
  if (verb !== "press") return verb === "click" && !takesText(element);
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

type Facts = Omit<Target, "page" | "ref" | "role" | "name" | "strayed">;

export function factsOf(element: Element, gesture: Gesture): Facts {
  const active = activates(element, gesture);
  const byEnter = active && gesture.verb === "press" && submitsOnEnter(element);
  const form = formOf(element);
  // A ref may be to something inside the button or link that does the work.
  const inner =
    lineage(element).find((node) => node.matches("a[href],button,input,label")) ?? element;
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
    submits,
    link: isLink && /^https?:/.test(pressed.href) ? pressed.href : null,
    values: sendsFields ? valuesIn(scope) : [],
    amounts: sendsFields ? amountsNear(pressed) : [],
    secret: isSecret(element),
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

function elementFor({ ref, name, role, gesture }: Resolve): Element {
  if (ref !== null) return elementOf(ref);
  if (name === null) return gesture.verb === "press" ? focused() : document.body;
  const element = named(name, role);
  if (element) return element;
  throw new Failure(
    "target_missing",
    `No ${role ?? "control"} is named ${quote(name)}. Use find or take_snapshot.`,
  );
}

export function resolve(request: Resolve): Target {
  const element = elementFor(request);
  const role = roleOf(element);
  const name = role ? nameOf(element) : "";
  const ref = request.ref ?? (role ? controlRef(element, role, name) : placeRef(element));
  const facts = factsOf(element, request.gesture);
  return { ref, role: role ?? "", name, ...facts, strayed: strayedActions(), page: pageState() };
}
