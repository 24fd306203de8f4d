// Where things are on the screen, for the host to draw on a screenshot. One box a line.
import { isSecret, nameOf } from "../controls";
import { controlRef, mark } from "../refs";
import { frameMark } from "./render";
import { coverAt } from "./visibility";
import { boxOf, walk } from "./walk";

const place = ({ x, y, width, height }: DOMRect): string =>
  [x, y, width, height].map(Math.round).join(" ");

export function boxes(): string {
  const out = [`screen 0 0 ${innerWidth} ${innerHeight}`];
  // No reach: a frame or a card field must be listed however it came to be on the screen.
  for (const line of walk(document.documentElement)) {
    if (line.kind === "frame" && line.distance === 0) {
      out.push(`frame ${place(boxOf(line.node))}${frameMark(line.node as HTMLIFrameElement)}`);
    }
    for (const part of line.parts) {
      if (typeof part === "string") continue;
      const { element, role } = part;
      const box = boxOf(element);
      if (box.bottom < 0 || box.top > innerHeight || box.right < 0 || box.left > innerWidth)
        continue;
      if (isSecret(element)) out.push(`secret ${place(box)}`);
      if (coverAt(element, box.x + box.width / 2, box.y + box.height / 2)) continue;
      out.push(`${mark(controlRef(element, role, nameOf(element)))} ${place(box)}`);
    }
  }
  return out.join("\n");
}
