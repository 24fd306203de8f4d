// What an action did to the page, for the reply and for the repeat guard.
import type { Changes } from "../../shared/protocol";
import { checkedState } from "../controls";
import { clip, is, isShown, lineage, tidy } from "../dom";
import { wordsOf } from "../seeing/render";
import { walk } from "../seeing/walk";

const ITEMS = "li,tr,article,[role=row],[role=listitem],[role=option]";
const ALERTS =
  "[role=alert],[aria-invalid=true],[class*=error i],[class*=danger i],[class*=fail i],[id*=error i]";
const CLOCK = /\d:\d\d/;
const MOST_RECORDS = 2000;
const MOST_TEXTS = 12;

const shape = (text: string): string => text.replace(/[\d.,]+/g, "#");

function isRed(element: Element): boolean {
  const [r = 0, g = 0, b = 0] =
    getComputedStyle(element)
      .color.match(/[\d.]+/g)
      ?.map(Number) ?? [];
  return r > 150 && g < 90 && b < 90;
}

/** One of a run of like siblings, whatever its tag. */
function isItem(node: Node): boolean {
  if (!(node instanceof Element)) return false;
  if (is(node, ITEMS) || node.querySelector(ITEMS)) return true;
  const twin = node.previousElementSibling ?? node.nextElementSibling;
  if (!twin || twin.tagName !== node.tagName || twin.className !== node.className) return false;
  const [own, other] = [tidy(node.textContent), tidy(twin.textContent)];
  return (
    node.className !== "" ||
    node.childElementCount > 0 ||
    (own !== other && shape(own) === shape(other))
  );
}

const numberFields = (): HTMLInputElement[] =>
  [...document.querySelectorAll("input")]
    .slice(0, 500)
    .filter((input) => /^[\d.,]+$/.test(input.value));

export class ChangeLog {
  private readonly records: MutationRecord[] = [];
  private readonly numbers = new Map(numberFields().map((input) => [input, input.value]));
  private readonly observer: MutationObserver;

  private readonly toggled: () => boolean;

  constructor(target: Element, onMutation: () => void) {
    const position = () => `${target.ariaExpanded} ${target.ariaSelected} ${checkedState(target)}`;
    const before = position();
    this.toggled = () => position() !== before;
    this.observer = new MutationObserver((all) => {
      const records = all.filter(
        ({ attributeName }) => !attributeName?.startsWith("data-tabwitness"),
      );
      if (!records.length) return;
      this.records.push(...records.slice(0, Math.max(0, MOST_RECORDS - this.records.length)));
      onMutation();
    });
    const all = { subtree: true, childList: true, attributes: true, characterDataOldValue: true };
    for (const root of new Set([document, ...lineage(target).map((e) => e.getRootNode())])) {
      this.observer.observe(root, all);
    }
  }

  get mutated(): boolean {
    return this.records.length > 0;
  }

  stop(): void {
    this.observer.disconnect();
  }

  summary(): Changes {
    const added = new Set<Node>();
    const removed = new Set<string>();
    let itemRemoved = false;
    for (const record of this.records) {
      if (record.type === "characterData") removed.add(tidy(record.oldValue));
      // Showing a message that was in the page all along is one of these attributes.
      const revealed =
        record.attributeName === "hidden" ||
        (record.type === "attributes" && is(record.target as Element, ALERTS));
      if (record.type === "characterData" || revealed) added.add(record.target);
      for (const node of record.addedNodes) added.add(node);
      for (const node of record.removedNodes) {
        removed.add(tidy(node.textContent));
        itemRemoved ||=
          !node.isConnected &&
          !record.addedNodes.length &&
          node instanceof Element &&
          is(node, ITEMS);
      }
    }
    const holder = (node: Node) => (node instanceof Element ? node : node.parentElement);
    const fresh = [...added].filter((node) => {
      const [text, element] = [tidy(node.textContent), holder(node)];
      return text && !removed.has(text) && element?.isConnected && isShown(element);
    });
    const shapes = new Set([...removed].map(shape));
    const recounted = (text: string) =>
      /\d/.test(text) && !CLOCK.test(text) && shapes.has(shape(text));
    const holders = [...new Set(fresh.map(holder))].slice(0, MOST_TEXTS) as Element[];
    const texts = holders.map((element) =>
      clip(walk(element, { chars: 300 }).map(wordsOf).join(" "), 200),
    );
    return {
      mutated: this.mutated,
      added_text: [...new Set(texts.filter(Boolean))],
      alerted: holders.some((element) => element.closest(ALERTS) !== null || isRed(element)),
      items_changed: itemRemoved || fresh.some(isItem),
      values_changed:
        this.toggled() ||
        fresh.some((node) => recounted(tidy(node.textContent))) ||
        [...this.numbers].some(([input, value]) => input.value !== "" && input.value !== value),
    };
  }
}
