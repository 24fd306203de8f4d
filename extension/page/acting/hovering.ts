// No event sets CSS `:hover`, so its rules are copied to an attribute that we can set.
import { lineage } from "../dom";
import { fetchSheet } from "../port";

const ATTRIBUTE = "data-tabwitness-hover";
const copies = new Map<Document | ShadowRoot, CSSStyleSheet>();
const foreignSheets = new Map<string, Promise<string>>();
let marked: Element[] = [];

async function hoverRulesIn(rules: CSSRuleList): Promise<string> {
  const texts = [...rules].map(async (rule) => {
    if (rule instanceof CSSImportRule) return rule.styleSheet ? hoverRulesOf(rule.styleSheet) : "";
    const text = rule.cssText;
    if (!text.includes(":hover")) return "";
    if (rule instanceof CSSStyleRule || !(rule instanceof CSSGroupingRule)) {
      return text.replace(/(?<!\\):hover/g, `[${ATTRIBUTE}]`);
    }
    // A machine with no mouse would not match (hover: hover).
    const head = text
      .slice(0, text.indexOf("{"))
      .replace(/\((any-)?hover: hover\)/, "(min-width: 0)");
    return `${head}{${await hoverRulesIn(rule.cssRules)}}`;
  });
  return (await Promise.all(texts)).join("");
}

async function hoverRulesOf(sheet: CSSStyleSheet): Promise<string> {
  try {
    return hoverRulesIn(sheet.cssRules);
  } catch {
    const url = sheet.href ?? "";
    const fetching = foreignSheets.get(url) ?? fetchSheet(url);
    foreignSheets.set(url, fetching);
    return hoverRulesIn((await new CSSStyleSheet().replace(await fetching)).cssRules);
  }
}

export async function copyHoverRules(element: Element): Promise<void> {
  for (const root of new Set(
    lineage(element).map((node) => node.getRootNode() as Document | ShadowRoot),
  )) {
    const copy = copies.get(root) ?? new CSSStyleSheet();
    const others = root.adoptedStyleSheets.filter((sheet) => sheet !== copy);
    copy.replaceSync(
      (await Promise.all([...root.styleSheets, ...others].map(hoverRulesOf))).join(""),
    );
    root.adoptedStyleSheets = [...others, copy];
    copies.set(root, copy);
  }
}

/** Does nothing in a page that was never hovered over on purpose. */
export function markHovered(path: Element[]): void {
  for (const element of marked) if (!path.includes(element)) element.removeAttribute(ATTRIBUTE);
  marked = copies.size ? path : [];
  for (const element of marked) element.toggleAttribute(ATTRIBUTE, true);
}

export function endHover(): void {
  markHovered([]);
  for (const [root, copy] of copies)
    root.adoptedStyleSheets = root.adoptedStyleSheets.filter((sheet) => sheet !== copy);
  copies.clear();
}
