// Evaluations: the list of reports, one report, and a plan.
import { type Child, h, reveal, Slot, svg } from "./dom.js";
import { address, badge, card, clip, count, details, figures, note, table, tabs, title, tokenLink, tone, when } from "./parts.js";
import type { Entry } from "./record.js";
import { formatValue, type Value } from "./sdk.js";
import { call } from "./session.js";

interface Plan {
  suite?: string;
  model?: { name?: string; mode?: string };
  settings?: { scorer?: string };
  items?: { id: string; prompt?: string; expected?: Value }[];
}

interface Report {
  passed: number;
  total: number;
  low: string;
  high: string;
  items: { id: string; status: string }[];
  other_plans?: string[];
  sampled?: number;
}

const modelOf = ({ property = "" }: { property?: string }): string => property.replace(/^model:/, "");

export async function evaluationsView(): Promise<Child> {
  return [
    title("Evaluations", "Scores as stored. Open a report to check it."),
    card("Reports", await list<Report>("eval-report", {
      Score: ({ body }) => body && `${body.passed} of ${body.total}`, "95% interval": ({ body }) => body && `${body.low} to ${body.high}`,
    })),
    card("Plans", await list<Plan>("eval-plan", { Suite: ({ body }) => body?.suite, Items: ({ body }) => body?.items?.length })),
  ];
}

async function list<Body>(kind: string, columns: Record<string, (entry: Entry<Body>) => Child>, before?: number): Promise<Child> {
  const { records, next } = await call("log", { kind, before });
  return [
    table(records as Entry<Body>[], { Model: (entry) => tokenLink(entry.token, entry.erased_by ? "erased" : modelOf(entry)), ...columns, Signed: (entry) => when(entry.signed_at) })
      || note("There are none. ", h("code", {}, "docket eval --help"), " says how to make one."),
    next !== undefined && reveal("Show earlier ones", () => list(kind, columns, next)),
  ];
}

const terms = ({ suite, model, settings }: Plan) => ({ Suite: suite, Model: model?.name, Scorer: settings?.scorer });
const expected = (value?: Value): Child => value !== undefined && h("code", {}, clip(typeof value === "string" ? value : formatValue(value), 80));

export const planView = ({ body = {} }: Entry<Plan>): Child => [
  details(terms(body)),
  table(body.items ?? [], { Item: (item) => item.id, Prompt: (item) => clip(item.prompt ?? "", 200), Expected: (item) => expected(item.expected) }, 10),
];

export async function reportView({ body: report, value, inputs: [planId = "", ...runs] = [] }: Entry<Report>): Promise<Child> {
  if (!report) return undefined;
  const { token, body: plan = {} } = (await call("show", { token: planId })) as Entry<Plan>;
  const planned = new Map(plan.items?.map((item) => [item.id, item]));
  let scored = 0; // after the plan, the inputs are the runs of the items that were scored
  const items = report.items.map((item) => ({ ...planned.get(item.id), ...item, run: ["passed", "wrong"].includes(item.status) ? runs[scored++] : undefined }));
  const percent = (share: Value) => `${100 * Number(share)}%`;
  const statuses = [...new Set(items.map((item) => item.status))].sort((a, b) => Number(a === "passed") - Number(b === "passed"));
  const listed = new Slot();
  return [
    figures({ score: formatValue(value ?? null), passed: `${report.passed} of ${report.total}`, "95% interval": `${report.low} to ${report.high}` }),
    svg("svg", { class: "interval", height: 34, role: "img", "aria-label": "The score and its interval, from 0 to 1" },
      svg("rect", { class: "track", width: "100%", y: 4, height: 10, rx: 5 }),
      svg("rect", { class: "span", x: percent(report.low), width: percent(Number(report.high) - Number(report.low)), y: 4, height: 10, rx: 5 }),
      svg("circle", { class: "point", cx: percent(value ?? 0), cy: 9, r: 7 }),
      svg("text", { class: "label", y: 30 }, "0"), svg("text", { class: "label", x: "100%", y: 30, "text-anchor": "end" }, "1")),
    details({
      ...terms(plan), Plan: tokenLink(token),
      Replies: plan.model?.mode === "hosted" || plan.model?.mode === "imported" ? `${plan.model.mode}: they cannot be replayed, and are the signer's word` : plan.model?.mode,
      Replayed: report.sampled && `a sample of ${count(report.sampled, "run")}, by its author`,
      "Other plans": report.other_plans?.map((id) => [tokenLink(id), " "]),
    }),
    items.length <= 2000 && h("div", { class: "squares", "aria-hidden": "true" }, items.map(({ id, status, run }) =>
      h("a", { class: tone(status), title: `${id}: ${status}`, tabindex: -1, href: run && address("record", { token: run }) }))),
    tabs("Outcome", statuses, statuses[0] ?? "", (status) => listed.show(() => table(items.filter((item) => item.status === status), {
      Item: (item) => (item.run ? tokenLink(item.run, item.id) : item.id), Outcome: (item) => badge(item.status),
      Prompt: (item) => clip(item.prompt ?? "", 120), Expected: (item) => expected(item.expected),
    }, 10))),
    listed.element,
  ];
}
