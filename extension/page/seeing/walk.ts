// Walks the drawn page in reading order and breaks what can be seen into lines.
import {
  CONTROLS,
  FIELDS,
  holdsControls,
  inputBehind,
  isEditor,
  isField,
  LONGEST_NAME,
  roleOf,
} from "../controls";
import { CONTROL_CHARACTERS, childrenOf, is, isShown, lineage } from "../dom";
import { backdropOf, isClippedAway, isFaded, isLegible } from "./visibility";

export interface Control {
  element: Element;
  role: string;
  /** Its content follows as parts of its own. */
  open: boolean;
}

export interface Line {
  parts: (string | Control)[];
  texts: Text[];
  /** Where each part came from, but for the spaces that we put in. */
  sources: Node[];
  /** The element that it is a line of. */
  block: Element;
  /** The first thing in it. */
  node: Node;
  /** `skipped` stands for a stretch of the page that was out of reach. */
  kind: "text" | "item" | "row" | "code" | "frame" | "scroller" | "skipped" | 1 | 2 | 3 | 4 | 5 | 6;
  /** Pixels above (negative) or below (positive) what is on the screen. */
  distance: number;
  fixed: boolean;
}

export interface WalkOptions {
  /** Boxes further than this from the screen are skipped, unless they are in `keep`. */
  reach?: number;
  keep?: Set<Element>;
  start?: Node;
  /** The walk stops once it has about this much text. */
  chars?: number;
  /** Links and buttons are plain text. */
  prose?: boolean;
  omit?: string;
}

interface Context {
  block: Element;
  kind: Line["kind"];
  backdrop: string | null;
  scroller: DOMRect | null;
  fixed: boolean;
  /** Blocks inside do not begin new lines, as in a table's row. */
  joined: boolean;
  /** Text here is a label, which its control already carries as its name. */
  muted: boolean;
}

const NEVER_SHOWN =
  /^(script|style|noscript|template|head|option|datalist|object|embed|desc|title|defs|metadata)$/;
const NO_TEXT_INSIDE = /^(canvas|video|audio|img|progress|meter)$/;
const ROWS = "tr,[role=row]";
const CELLS = "td,th,[role=cell],[role=gridcell],[role=columnheader],[role=rowheader]";
/** What has scrolled out of an inner scroller matters less than what is just off the screen. */
const SCROLLER_WEIGHT = 3;

const gap = (box: DOMRect, top: number, bottom: number): number =>
  box.bottom < top ? box.bottom - top : Math.max(0, box.top - bottom);

function kindOf(element: Element): Line["kind"] | null {
  const name = element.localName;
  if (/^h[1-6]$/.test(name)) return Number(name[1]) as 1;
  if (name === "li") return "item";
  if (name === "pre") return "code";
  if (element.role === "heading") return 2;
  // A row that holds a table or pages of text is layout.
  const isRow = is(element, ROWS) && !element.querySelector(ROWS);
  return isRow && element.textContent.length < 2000 ? "row" : null;
}

/** Code editors and styled sliders hide the input that really takes their keys. */
const isProxy = (element: Element): boolean =>
  is(element, "[role=textbox],input[type=range]") && (isField(element) || isEditor(element));

function isOneLine(element: Element, kind: Line["kind"]): boolean {
  if (kind !== "item") return kind !== "code";
  return (
    !element.firstElementChild ||
    (!element.querySelector("li,tr,pre,h1,h2,h3,h4") && element.textContent.length < 200)
  );
}

export function scrolls(element: Element, style = getComputedStyle(element)): boolean {
  if (!/^(auto|scroll)$/.test(style.overflowY) || element === document.documentElement)
    return false;
  // The body's overflow is the window's, unless the root has one of its own.
  const root = element === document.body && getComputedStyle(document.documentElement);
  return (
    (root === false || root.overflowY !== "visible") &&
    element.scrollHeight > element.clientHeight + 4
  );
}

class Walker {
  readonly lines: Line[] = [];
  private line: Line | null = null;
  private chars = 0;
  /** Until the start is reached: its ancestors, which alone are entered. */
  private pathToStart: Set<Node> | null;
  private readonly screen = { height: innerHeight, x: scrollX, y: scrollY };
  private readonly leftToRight = getComputedStyle(document.documentElement).direction === "ltr";

  constructor(private readonly options: WalkOptions) {
    const { start } = options;
    this.pathToStart = start ? new Set([start, ...lineage(start)]) : null;
  }

  private distance(box: DOMRect, { scroller }: Context): number {
    const outer = gap(box, 0, this.screen.height);
    const inner = scroller ? gap(box, scroller.top, scroller.bottom) * SCROLLER_WEIGHT : 0;
    return Math.abs(inner) > Math.abs(outer) ? inner : outer;
  }

  private add(part: string | Control, node: Node, box: DOMRect, context: Context): void {
    if (!this.line) {
      if (typeof part === "string" && !/\S/.test(part)) return;
      const distance = this.distance(box, context);
      this.line = {
        parts: [],
        texts: [],
        sources: [],
        block: context.block,
        node,
        kind: context.kind,
        distance,
        fixed: context.fixed,
      };
      this.lines.push(this.line);
    }
    this.line.sources[this.line.parts.length] = node;
    this.line.parts.push(part);
    if (node instanceof Text) this.line.texts.push(node);
    this.chars += typeof part === "string" ? part.length : 20;
  }

  private whole(kind: Line["kind"], node: Node, distance: number, { fixed, block }: Context): void {
    this.line = null;
    this.lines.push({ parts: [], texts: [], sources: [], block, node, kind, distance, fixed });
  }

  private breakLine(context: Context): void {
    if (context.joined) this.line?.parts.push(" ");
    else this.line = null;
  }

  /** False for a node that comes before the start, or after the walk has enough. */
  private wants(node: Node): boolean {
    if (node === this.options.start) this.pathToStart = null;
    return (
      this.pathToStart?.has(node) ?? this.chars < (this.options.chars ?? Number.POSITIVE_INFINITY)
    );
  }

  private outOfReach(element: Element, box: DOMRect, context: Context): boolean {
    const { reach, keep } = this.options;
    if (reach === undefined || box.height === 0 || keep?.has(element)) return false;
    const distance = this.distance(box, context);
    if (Math.abs(distance) <= reach) return false;
    // Content can hang out of the bottom of a box that has itself scrolled away.
    if (distance < 0 && distance + element.scrollHeight - box.height > -reach) return false;
    const last = this.lines.at(-1);
    if (last?.kind !== "skipped" || last.distance * distance < 0) {
      this.whole("skipped", element, distance, context);
    }
    return true;
  }

  private offThePage(box: DOMRect, style: CSSStyleDeclaration, context: Context): boolean {
    if (box.width === 0 || box.height === 0) return false;
    if (style.position === "fixed") {
      return box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;
    }
    if (context.scroller && style.position !== "absolute") return false;
    const left = this.leftToRight && box.right + this.screen.x < -(context.scroller ? 2000 : 0);
    return left || (!context.scroller && box.bottom + this.screen.y < 0);
  }

  visit(element: Element, outer: Context): void {
    const name = element.localName;
    if (NEVER_SHOWN.test(name)) return;
    const box = element.getBoundingClientRect();
    if (this.outOfReach(element, box, outer)) return;
    const style = getComputedStyle(element);
    const { display } = style;
    if (display === "none" || isFaded(element, style)) return;
    if (name === "br") {
      if (outer.kind === "code") this.line?.parts.push("\n");
      else this.breakLine(outer);
      return;
    }
    const isRoot = name === "html" || name === "body";
    if (!isRoot && display !== "contents") {
      if ((isClippedAway(style, box) && !isProxy(element)) || this.offThePage(box, style, outer))
        return;
    }
    if (this.options.omit && is(element, this.options.omit)) return;

    const inline = display.startsWith("inline") || display === "contents" || display === "ruby";
    const context = { ...outer, backdrop: backdropOf(style, outer.backdrop) };
    if (!inline) {
      this.breakLine(outer);
      if (!outer.joined) context.block = element;
      const kind = outer.joined ? null : kindOf(element);
      if (kind) Object.assign(context, { kind, joined: isOneLine(element, kind) });
      if (style.position === "fixed") Object.assign(context, { fixed: true, scroller: null });
      if (scrolls(element, style) && !isField(element)) {
        context.scroller = box;
        if (!this.pathToStart) this.whole("scroller", element, this.distance(box, outer), context);
      }
    }
    if (outer.kind === "row" && element.previousElementSibling && is(element, CELLS)) {
      this.add(" | ", element, box, context);
    } else if (display !== "inline") this.line?.parts.push(" ");
    if (this.pathToStart || this.own(element, style, box, context)) {
      this.children(element, style, box, context);
    }
    if (!inline) this.breakLine(outer);
    else if (display !== "inline") this.line?.parts.push(" ");
  }

  /** Adds what the element itself stands for. Returns whether its content is still to come. */
  private own(element: Element, style: CSSStyleDeclaration, box: DOMRect, context: Context) {
    if (style.visibility !== "visible") return true;
    const name = element.localName;
    if (name === "iframe" || name === "frame") {
      if (box.width > 4 && box.height > 4) {
        this.whole("frame", element, this.distance(box, context), context);
      }
      return false;
    }
    const role = roleOf(element, style);
    const value = role !== null && (isField(element) || isEditor(element));
    if (role && (!this.options.prose || (value && !isEditor(element)) || role === "link")) {
      const text = value ? "" : element.textContent;
      if (name === "input" && /^(checkbox|radio|file)$/.test((element as HTMLInputElement).type)) {
        if ([...((element as HTMLInputElement).labels ?? [])].some(inputBehind)) return false;
      }
      const bare = !element.firstElementChild && text !== "";
      if (bare && !isLegible(element, style, context.backdrop)) return false;
      const open =
        !value &&
        (this.options.prose || (!bare && (isLong(element, text) || holdsControls(element))));
      // A wrapper with no words of its own adds nothing to the controls in it.
      const wrapper =
        open && role === "clickable" && !element.ariaLabel && wrapsOnlyControls(element, text);
      if (!wrapper) this.add({ element, role, open }, element, box, context);
      return open;
    }
    if (element instanceof HTMLLabelElement && !this.options.prose) {
      const { control } = element;
      context.muted = !!control?.matches(FIELDS) && isShown(control) && !control.ariaLabel;
    } else if (name === "canvas" && box.width > 50 && box.height > 50) {
      this.add(" (a drawing) ", element, box, context);
    } else if (element instanceof HTMLImageElement && element.alt && box.width > 24) {
      this.add(` image ${JSON.stringify(element.alt.slice(0, 100))} `, element, box, context);
    }
    return !NO_TEXT_INSIDE.test(name) && style.contentVisibility !== "hidden";
  }

  private children(element: Element, style: CSSStyleDeclaration, box: DOMRect, context: Context) {
    const closed = element instanceof HTMLDetailsElement && !element.open;
    let legible: boolean | undefined;
    for (const child of childrenOf(element)) {
      if (!this.wants(child) || (closed && child.nodeName !== "SUMMARY")) continue;
      if (child instanceof Element) this.visit(child, context);
      else if (child instanceof Text && !context.muted) {
        if (!this.line && !/\S/.test(child.data)) continue;
        legible ??= isLegible(element, style, context.backdrop);
        if (!legible) continue;
        // A tall or boxless parent says little about where this text is.
        const vague = !this.line && (box.height > this.screen.height || box.height === 0);
        const text = child.data.replace(CONTROL_CHARACTERS, "");
        this.add(text, child, vague ? boxOf(child) : box, context);
      }
    }
  }
}

function wrapsOnlyControls(element: Element, text: string): boolean {
  const inner = [...element.querySelectorAll(CONTROLS)];
  return (
    inner.length > 0 &&
    inner
      .map((control) => control.textContent)
      .join("")
      .replace(/\s/g, "") === text.replace(/\s/g, "")
  );
}

function isLong(element: Element, text: string): boolean {
  if (text.length <= LONGEST_NAME) return false;
  return !(element instanceof HTMLElement) || element.innerText.length > LONGEST_NAME;
}

export function boxOf(node: Node): DOMRect {
  if (node instanceof Element) return node.getClientRects()[0] ?? node.getBoundingClientRect();
  const range = new Range();
  range.selectNode(node);
  return range.getBoundingClientRect();
}

export function walk(root: Element, options: WalkOptions = {}): Line[] {
  const dark = getComputedStyle(document.documentElement).colorScheme.includes("dark");
  let backdrop: string | null = dark || window !== top ? null : "rgb(255, 255, 255)";
  for (const ancestor of lineage(root).reverse()) {
    backdrop = backdropOf(getComputedStyle(ancestor), backdrop);
  }
  const walker = new Walker(options);
  walker.visit(root, {
    block: root,
    kind: "text",
    backdrop,
    scroller: null,
    fixed: false,
    joined: false,
    muted: false,
  });
  return walker.lines;
}
