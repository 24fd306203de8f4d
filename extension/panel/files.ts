// Files on their way to the host, and from it.
import type { File as Wired } from "../shared/protocol";
import { t } from "./words";

const MOST_FILES = 20;
const MOST_MIB = 25;

function encode(file: File): Promise<Wired> {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((resolve, reject) => {
    reader.onerror = () => reject(new Error(t("fileUnreadable", file.name)));
    reader.onload = () =>
      resolve({
        name: file.name.toWellFormed(),
        media_type: file.type || "application/octet-stream",
        base64: String(reader.result).split(",")[1] ?? "",
      });
  });
}

/** A file replaces one of the same name. */
export async function withFiles(held: Wired[], added: File[]): Promise<Wired[]> {
  const kept = held.filter(({ name }) => !added.some((file) => file.name === name));
  const sizes = [
    ...kept.map(({ base64 }) => base64.length * 0.75),
    ...added.map(({ size }) => size),
  ];
  if (sizes.length > MOST_FILES || sizes.reduce((a, b) => a + b, 0) > MOST_MIB * 2 ** 20)
    throw new Error(t("filesTooLarge", MOST_FILES, MOST_MIB));
  return [...kept, ...(await Promise.all(added.map(encode)))];
}

export function download({ name, media_type, base64 }: Wired): void {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: media_type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
