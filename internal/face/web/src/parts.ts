// What several views show in the same way.
import { type Child, h, reveal } from "./dom.js";
import { formatToken, formatValue, parseToken, type Value } from "./sdk.js";
import { offline } from "./session.js";

export function address(view: string, query: Record<string, string | undefined> = {}): string {
  const given = new URLSearchParams(Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1])));
  return `#/${view}${given.size > 0 ? `?${given.toString()}` : ""}`;
}

export const clip = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
export const count = (n: number, noun: string): string => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
/** Shortens the ids in a text. */
export const brief = (text: string): string => text.replace(/\b([a-z2-7]{8})[a-z2-7]{44}\b/g, "$1…");
export const idOf = (token: string): string => parseToken(token).id;

export function tokenLink(token: string, label?: Child): HTMLElement {
  const { kind, id } = parseToken(token);
  const shown = label ?? h("code", {}, formatToken({ kind, id: id.slice(0, 8) }).replace("docket:", ""));
  return offline ? h("span", { title: token }, shown) : h("a", { href: address("record", { token }), title: token }, shown);
}

/** A text with a link for each token in it. */
export const withLinks = (text: string): Child =>
  text.split(/(docket:[a-z][a-z0-9-]{0,31}:[a-z2-7]{51}[aq])/).map((part, i) => (i % 2 ? tokenLink(part) : part));

export const subjectLink = (subject: string, property?: string, label = subject): HTMLElement =>
  offline ? h("span", {}, label) : h("a", { href: address("subject", { subject, property }) }, label);

export interface Says {
  value?: Value;
  unit?: string;
  absent?: string;
}

/** A value as JSON, with each number as it was written. */
export function valueText({ value, unit, absent }: Says, length = 80): string {
  if (absent) return `absent: ${clip(absent, length)}`;
  return value === undefined ? "" : clip(formatValue(value), length) + (unit ? ` ${unit}` : "");
}

export const valueCode = (says: Says): HTMLElement => h("code", { class: says.absent ? "muted" : "value" }, valueText(says));

/** A value in full. Text keeps its lines. */
export function valueBlock(value: Value, length = 2000): Child {
  const text = typeof value === "string" ? value : formatValue(value);
  const block = (shown: string) => h("pre", { tabindex: 0 }, shown);
  return text.length <= length ? block(text) : [block(text.slice(0, length)), reveal(`Show the other ${count(text.length - length, "character")}`, () => block(text.slice(length)))];
}

/** A time in UTC, to the second or, at midnight, the day. */
export const timeText = (time: string): string => time.replace("T00:00:00Z", "").replace("T", " ").replace(/(\.\d+)?Z$/, "");
export const when = (time: string): HTMLElement => h("time", { datetime: time, title: time }, timeText(time));
export const who = ({ agent, author }: { agent?: string; author: string }): HTMLElement =>
  h("span", { class: "who", title: author }, agent && `${clip(agent, 24)} `, h("code", { class: "muted" }, author.slice(0, 8)));

const TONES = {
  good: ["accepted", "pass", "passed", "ok", "in", "resolved"],
  bad: ["refused", "fail", "wrong", "error", "drift"],
  warn: ["stale", "undecided", "changed", "gone", "expired", "superseded", "untrusted", "open", "reopened", "unfinished", "missing", "gap"],
};
export const tone = (word: string): string => Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "plain";
export const badge = (word: string): HTMLElement => h("span", { class: `badge ${tone(word)}` }, word);

export const note = (...children: Child[]): HTMLElement => h("p", { class: "muted" }, children);
export const title = (text: Child, ...below: Child[]): HTMLElement => h("div", { class: "title" }, h("h1", {}, text), below.length > 0 && note(below));
export const card = (heading: Child, ...children: Child[]): HTMLElement => h("section", { class: "card" }, heading && h("h2", {}, heading), children);
export const field = (label: string, input: HTMLElement): HTMLElement => h("label", { class: "field" }, h("span", {}, label), input);

/** Named details, less those that are empty. */
export const details = (rows: Record<string, Child>): HTMLElement =>
  h("dl", {}, Object.entries(rows).map(([name, shown]) => (shown || shown === 0) && [h("dt", {}, name), h("dd", {}, shown)]));

export const figures = (rows: Record<string, Child>): HTMLElement =>
  h("div", { class: "figures" }, Object.entries(rows).map(([name, shown]) => h("div", {}, h("strong", {}, shown), h("span", {}, name))));

/** Shows a long list a part at a time. */
export function some<T>(all: T[], show: (part: T[]) => Child, size = 50): Child {
  return [show(all.slice(0, size)), all.length > size && reveal(`Show more (${(all.length - size).toLocaleString("en")} left)`, () => some(all.slice(size), show, 4 * size))];
}

/** A table with a column for each name. On a phone its rows become blocks. */
export function table<T>(rows: T[], columns: Record<string, (row: T) => Child>, size?: number): Child {
  const named = Object.entries(columns);
  return rows.length > 0 && some(rows, (part) => h("table", {},
    h("thead", {}, h("tr", {}, named.map(([name]) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, part.map((row) => h("tr", {}, named.map(([name, cell]) => h("td", { "data-name": name }, cell(row))))))), size);
}

/** Buttons of which one is pressed, with what the pressed one shows. */
export function tabs(label: string, names: string[], chosen: string, choose: (name: string) => void): HTMLElement {
  const buttons = names.map((name) => h("button", { "aria-pressed": String(name === chosen), onclick: () => {
    buttons.forEach((button, i) => (button.ariaPressed = String(names[i] === name)));
    choose(name);
  } }, name));
  choose(chosen);
  return h("div", { class: "tabs", role: "group", "aria-label": label, hidden: names.length < 2 }, buttons);
}

export const save = (label: string, name: string, bytes: Uint8Array): HTMLElement => h("button", { onclick: () => {
  const href = URL.createObjectURL(new Blob([bytes.slice()]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
} }, label);
