// The source of a fact, with the cited part marked.
import { type Child, h, later } from "./dom.js";
import { details, note, table } from "./parts.js";
import type { Entry } from "./record.js";
import type { ResultOf, Value } from "./sdk.js";
import { call } from "./session.js";

interface Pixel {
  asset?: string;
  row: number;
  col: number;
  sample?: string;
  status?: string;
}

export function sourceView({ token, kind, body = {} }: Entry): Child {
  const code = (text?: Value) => typeof text === "string" && h("code", {}, text);
  const pixels = body.pixels as Pixel[] | undefined;
  return [
    details({ Source: code(body.source), Selector: code(body.select) }),
    Array.isArray(pixels) ? table(pixels, { Asset: (p) => p.asset, Row: (p) => p.row, Column: (p) => p.col, Sample: (p) => h("mark", {}, p.sample ?? p.status) })
      : kind === "fact" && later(() => call("excerpt", { token }).then(listing, (error: Error) => note(`There is no excerpt: ${error.message}.`))),
  ];
}

function listing({ line, before, cited, after, cut, head }: ResultOf<"excerpt">): Child {
  const lines: Child[][] = [[]];
  for (const [i, part] of [before, cited, after.replace(/\n$/, "")].entries()) {
    for (const [j, text] of part.split("\n").entries()) {
      if (j > 0) lines.push([]);
      if (text) lines.at(-1)?.push(i === 1 ? h("mark", {}, text) : text);
    }
  }
  const row = (number: number, content: Child, marked = false) => h("div", { class: marked && "cited", "data-line": number }, h("span", {}, content));
  return [
    h("div", { class: "listing", tabindex: 0 },
      head && h("div", { class: "head", "data-line": 1 }, h("span", {}, head)),
      lines.map((content, i) => row(line + i, content, content.some((part) => part instanceof Node)))),
    note(cited ? "The server found the value here, in its copy of the bytes that were read." : "The value has no one place in the source. This is its start.",
      cut && " The cited part goes on."),
  ];
}
