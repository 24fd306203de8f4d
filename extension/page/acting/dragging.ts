// Dragging, by pointer events or by HTML's own drag and drop, and dropping files.
// https://html.spec.whatwg.org/multipage/dnd.html#drag-and-drop-processing-model
import { Failure } from "../../shared/failure";
import type { File as GivenFile } from "../../shared/protocol";
import { describe, inputBehind, roleOf } from "../controls";
import { elementAt, lineage } from "../dom";
import { pause } from "../waiting";
import { announceValue } from "./keyboard";
import { type Aim, BUBBLING, moveTo, pointer, press, release } from "./pointer";
import { stir } from "./settle";

export type Point = Omit<Aim, "target">;

const MOVES = 10;
/** Libraries look at the pointer once a frame, and some only every 50 ms. */
const MOVE_MS = 10;
const DWELL_MS = 60;

function dragEvent(type: string, { target, ...point }: Aim, dataTransfer: DataTransfer): boolean {
  stir();
  return target.dispatchEvent(new DragEvent(type, { ...BUBBLING, ...point, dataTransfer }));
}

/** A little past the middle, which is where a sortable list makes room. */
export function dropPoint(from: Point, onto: Element): Point {
  const box = onto.getBoundingClientRect();
  const past = (start: number, low: number, size: number) =>
    low + size / 2 + (start < low ? 1 : start > low + size ? -1 : 0) * Math.min(size / 8, 4);
  return {
    clientX: past(from.clientX, box.x, box.width),
    clientY: past(from.clientY, box.y, box.height),
  };
}

function* path(from: Point, to: Point): Generator<[Point, number]> {
  for (let move = 1; move <= MOVES + 2; move++) {
    const done = Math.min(1, move / MOVES);
    const clientX = from.clientX + (to.clientX - from.clientX) * done;
    const clientY = from.clientY + (to.clientY - from.clientY) * done;
    yield [{ clientX, clientY }, done < 1 ? MOVE_MS : DWELL_MS];
  }
}

const over = (point: Point): Aim => ({
  ...point,
  target: elementAt(point.clientX, point.clientY) ?? document.body,
});

async function dragAndDrop(source: Aim, to: () => Point, data: DataTransfer): Promise<void> {
  let [last, accepted] = [source, false];
  for (const [point, ms] of path(source, to())) {
    const aim = over(point);
    dragEvent("drag", { ...point, target: source.target }, data);
    if (aim.target !== last.target) {
      dragEvent("dragenter", aim, data);
      dragEvent("dragleave", last, data);
    }
    accepted = !dragEvent("dragover", aim, data);
    last = aim;
    await pause(ms);
  }
  if (accepted) dragEvent("drop", last, data);
  dragEvent("dragend", { ...last, target: source.target }, data);
}

/** What a drag over plain text does when the page leaves it to the browser. */
function selectBetween(...ends: [Point, Point]): void {
  const [from, to] = ends.map(({ clientX, clientY }) =>
    document.caretPositionFromPoint(clientX, clientY),
  );
  if (from && to)
    getSelection()?.setBaseAndExtent(from.offsetNode, from.offset, to.offsetNode, to.offset);
}

/** `to` is asked once the drag has begun, since picking something up can shift the rest. */
export async function drag(aim: Aim, to: () => Point): Promise<void> {
  let captor: Element | null = null;
  const captured = new AbortController();
  const noteCaptor = (event: Event) => {
    captor = event.composedPath()[0] as Element;
  };
  addEventListener("gotpointercapture", noteCaptor, { capture: true, signal: captured.signal });
  try {
    moveTo(aim);
    const { withMouse, allowed } = press(aim);
    const selects =
      allowed && !roleOf(aim.target) && getComputedStyle(aim.target).userSelect !== "none";
    await pause(DWELL_MS);
    const source = lineage(aim.target).find((node) => node.getAttribute("draggable") === "true");
    const data = new DataTransfer();
    if (source && dragEvent("dragstart", { ...aim, target: source }, data)) {
      pointer("pointercancel", aim);
      await pause(DWELL_MS);
      return await dragAndDrop({ ...aim, target: source }, to, data);
    }
    let last = aim;
    for (const [point, ms] of path(aim, to())) {
      last = captor ? { ...point, target: captor } : over(point);
      pointer("pointermove", last, { buttons: 1, button: -1 });
      if (withMouse) pointer("mousemove", last, { buttons: 1 });
      await pause(ms);
    }
    if (selects) selectBetween(aim, last);
    release(last, withMouse);
  } finally {
    captured.abort();
  }
}

/** The input that the element stands for: itself, its label's, or the only one nearby. */
export function fileInputOf(element: Element): HTMLInputElement | null {
  const own = inputBehind(element) ?? element;
  if (own instanceof HTMLInputElement && own.files) return own;
  for (const ancestor of lineage(element).slice(0, 4)) {
    const [only, second] = ancestor.querySelectorAll<HTMLInputElement>("input[type=file]");
    if (only) return second ? null : only;
  }
  return null;
}

export function prepareUpload(aim: Aim, element: Element, files: GivenFile[]): () => void {
  const input = fileInputOf(element);
  if (input && !input.multiple && files.length > 1)
    throw new Failure("rejected", `${describe(element)} takes one file.`);
  const data = new DataTransfer();
  for (const { name, media_type, base64 } of files) {
    data.items.add(
      new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name, {
        type: media_type,
      }),
    );
  }
  return () => {
    if (input) {
      input.files = data.files;
      return announceValue(input);
    }
    dragEvent("dragenter", aim, data);
    if (dragEvent("dragover", aim, data))
      throw new Failure("rejected", `${describe(element)} takes no files.`);
    dragEvent("drop", aim, data);
  };
}
