// Files that the viewer chooses.
import { h } from "./dom.js";

const MAX_FILE = 360 << 20; // the largest proof, as a page

export async function bytesOf(file: File): Promise<Uint8Array> {
  if (file.size > MAX_FILE) throw new Error(`${file.name} is larger than any proof.`);
  return new Uint8Array(await file.arrayBuffer());
}

export function textOf(bytes: Uint8Array, name: string): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${name} is neither a proof nor a text in UTF-8 or UTF-16.`);
  }
}

export function chooser(label: string, multiple: boolean, take: (files: File[]) => unknown): HTMLElement {
  const input = h("input", { type: "file", multiple, hidden: true });
  input.onchange = () => {
    take([...(input.files ?? [])]);
    input.value = ""; // so that the same file can be chosen again
  };
  return h("span", {}, input, h("button", { type: "button", onclick: () => input.click() }, label));
}
