// A subject's latest values, and the history of one of them as it was known at any time.
import { type Child, form, h, Slot } from "./dom.js";
import { address, badge, card, count, field, note, type Says, subjectLink, table, timeText, title, tokenLink, valueCode, valueText, when, who } from "./parts.js";
import { plot, type Point, position } from "./plot.js";
import type { RequestOf, ResultOf } from "./sdk.js";
import { call } from "./session.js";

type Fact = Says & Omit<ResultOf<"recall">["facts"][number], "subject" | "value">;

const LIMIT = 1000;

/** Pads a time's fraction, so that times sort as text. */
const sortable = (time: string): string => time.replace(/(?:\.(\d+))?Z$/, (_, fraction = "") => `.${(fraction as string).padEnd(6, "0")}Z`);
const order = (fact: Fact): string => sortable(fact.valid_time) + sortable(fact.signed_at);

/** The facts with the tombstones among them, which an older value must not stand in for. */
const withErased = ({ facts, erased = [] }: ResultOf<"recall">): Fact[] => [...facts, ...erased.map((gone) => ({ property: "", author: "", ...gone }))];
const shown = (fact: Fact): Child => (fact.author ? valueCode(fact) : badge("erased"));

export async function subjectView(query: URLSearchParams): Promise<Child> {
  const subject = query.get("subject") ?? "";
  const latest = await call("recall", { subject });
  const all = withErased(latest);
  if (all.length === 0) return title(subject, "Nothing is recorded about it.");
  const property = query.get("property") ?? latest.facts[0]?.property;
  return [
    title(subject, "Values as stored. Open a record to check it."),
    card("Latest", table(all, {
      Property: (fact) => (fact.property === property ? h("b", {}, property) : fact.property && subjectLink(subject, fact.property, fact.property)),
      Value: shown,
      "Valid time": (fact) => when(fact.valid_time),
      Now: ({ untrusted, current }) => current && h("span", { title: current.detail }, badge(untrusted ? "untrusted" : current.status)),
      Record: (fact) => tokenLink(fact.token),
    }, 12)),
    property && card(`History of ${property}`, await history(subject, property, latest.log_size)),
  ];
}

async function history(subject: string, property: string, log_size: number): Promise<Child> {
  const recall = async (bounds: RequestOf<"recall">) => withErased(await call("recall", { subject, property, history: true, limit: LIMIT, log_size, ...bounds }))
    .sort((a, b) => (order(a) < order(b) ? -1 : Number(order(a) > order(b))));
  const today = await recall({});
  const moments = [...new Set(today.map((fact) => sortable(fact.signed_at)))].sort();
  const [drawn, listed] = [new Slot(), new Slot()];
  const knownAt = h("input", { placeholder: "now", size: 28 });
  const asOf = h("input", { placeholder: "any time", size: 12 });
  const slider = h("input", { type: "range", min: 0, max: moments.length - 1, value: moments.length - 1, "aria-label": "Step through the times of signing", oninput: () => {
    knownAt.value = slider.valueAsNumber < moments.length - 1 ? (moments[slider.valueAsNumber] ?? "") : "";
    slider.ariaValueText = knownAt.value || "now";
    clearTimeout(pause);
    pause = setTimeout(update, 60);
  } });
  let pause: number | undefined;

  function update(): void {
    const bounds = { known_at: knownAt.value.trim() || undefined, as_of: asOf.value.trim() || undefined };
    const loading = (bounds.known_at ?? bounds.as_of) ? recall(bounds) : Promise.resolve(today);
    drawn.show(async () => chart(await loading, bounds.as_of ? [] : today, bounds.known_at));
    listed.show(async () => table((await loading.catch(() => [])).toReversed(), {
      "Valid time": (fact) => when(fact.valid_time), Value: shown, Signed: (fact) => when(fact.signed_at), By: (fact) => fact.author && who(fact),
      Source: (fact) => fact.source, Record: (fact) => tokenLink(fact.token),
    }, 10));
  }
  update();
  return [
    form({ class: "row" }, update, field("As known at", knownAt), moments.length > 1 && slider, field("Valid up to", asOf), h("button", {}, "Show")),
    drawn.element, listed.element,
  ];
}

function chart(known: Fact[], today: Fact[], knownAt?: string): Child {
  const tokens = new Set(known.map((fact) => fact.token));
  const stands = (i: number) => known[i + 1]?.valid_time !== known[i]?.valid_time;
  const point = (fact: Fact, kind: string): Point[] => {
    const y = position(fact.value);
    return y === undefined ? [] : [{ x: Date.parse(fact.valid_time), y, kind, label: `${timeText(fact.valid_time)}: ${valueText(fact)}`, href: address("record", { token: fact.token }) }];
  };
  const points = [...today.filter((fact) => !tokens.has(fact.token)).flatMap((fact) => point(fact, "ghost")), ...known.flatMap((fact, i) => point(fact, stands(i) ? "point" : "hollow"))];
  const answer = known.at(-1);
  const has = (kind: string) => points.some((p) => p.kind === kind);
  return [
    h("p", { class: "answer", role: "status" }, knownAt ? "The answer then: " : "The answer: ", answer ? [shown(answer), " for ", when(answer.valid_time)] : "none"),
    points.length > 1 && plot({ name: "Values by valid time", x: "time", points, line: points.filter((p) => p.kind === "point") }),
    note(known.length < LIMIT ? `${count(known.length, "record")}.` : `The latest ${count(LIMIT, "record")}; "Valid up to" goes further back.`,
      has("hollow") && " A ring is a value that a later record replaced.", has("ghost") && " Grey points were not known yet."),
  ];
}
