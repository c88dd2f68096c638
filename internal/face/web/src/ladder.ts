// A verdict, and the rungs under it.
import { type Checked, NO_KEYS, outcomeOf, type Question, rungsOf } from "./check.js";
import { type Child, form, h } from "./dom.js";
import { address, badge, field, note, tone, valueBlock, valueText, when, withLinks } from "./parts.js";
import { formatValue, parseValue, type Value } from "./sdk.js";
import { offline } from "./session.js";

const MARKS = { pass: "✓", fail: "✕", skipped: "–" };
const WHERE = { browser: "this browser", server: "server only" };

export function verdictBadge(checked: Checked): Child {
  const { verdict, hearsay } = outcomeOf(checked);
  return [badge(verdict), hearsay && h("span", { class: "by server" }, "server's word")];
}

export function verdictPanel(checked: Checked): HTMLElement {
  const { verdict, reason, hearsay, says, established, badNews } = outcomeOf(checked);
  const { browser, server, whyNot, unbound } = checked;
  const long = says?.value !== undefined && formatValue(says.value).length > 100;
  const now = says && server?.current?.now;
  return h("div", { class: `verdict ${tone(verdict)} ${hearsay ? "hearsay" : ""}`, role: "status" },
    h("p", { class: "word" }, h("strong", {}, verdict), hearsay ? " on the server's word" : verdict === "accepted" && " by this browser, under your keys",
      badNews && " for what it shows. It is genuine"),
    says && [
      long ? valueBlock(says.value ?? null) : valueText(says) && h("p", { class: "said" }, valueText(says, 100)),
      now !== undefined && h("p", {}, "Now: ", h("code", { class: "value" }, valueText({ value: now, unit: says.unit }))),
      note([says.subject, says.property].filter(Boolean).map((name) => [name, " · "]), says.valid_time && when(says.valid_time)),
    ],
    established && h("p", { class: "established" }, "Established: ", established, "."),
    reason && h("p", {}, withLinks(reason)),
    !says && note("The value is withheld."),
    hearsay && note("This browser could not decide (", withLinks(whyNot ?? browser?.reason ?? unbound ?? ""), ")."),
    whyNot === NO_KEYS && !offline && h("p", {}, h("a", { href: address("keys") }, "Give it the keys that you trust")),
  );
}

export function ladder(checked: Checked): Child {
  const rungs = rungsOf(checked);
  const silent = rungs.filter(({ status, routine }) => status === "skipped" && routine);
  return [
    h("ol", { class: "ladder" }, rungs.filter((rung) => !silent.includes(rung)).map(({ rung, status, detail, by }) => h("li", { class: status, "data-rung": rung },
      h("span", { class: `mark ${tone(status)}`, role: "img", "aria-label": status }, MARKS[status]),
      h("b", {}, rung), h("span", { class: "detail" }, withLinks(detail)), by && h("span", { class: `by ${by}` }, WHERE[by])))),
    silent.length > 0 && note(`Nothing to check at ${silent.map(({ rung }) => rung).join(", ")}.`),
    checked.limits.length > 0 && note(`This does not show ${checked.limits.join(", or ")}.`),
  ];
}

/** Reads a value as the command line does: as JSON if it is JSON, and otherwise as text. */
export function typedValue(text: string): Value {
  try {
    return parseValue(text);
  } catch {
    return text;
  }
}

export function questionForm(ask: (question: Question) => void): HTMLElement {
  const [subject, property, value, at] = [h("input"), h("input"), h("input"), h("input", { placeholder: "2026-09-25" })] as const;
  const submit = () => ask({
    subject: subject.value || undefined, property: property.value || undefined, at: at.value.trim() || undefined,
    value: value.value ? typedValue(value.value) : undefined,
  });
  return h("details", {}, h("summary", {}, "Ask whether it is about what you expect"),
    form({ class: "row" }, submit, field("Subject", subject), field("Property", property), field("Value", value), field("At", at), h("button", {}, "Check")));
}
