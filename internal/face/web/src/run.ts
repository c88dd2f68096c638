// Runs, and the timeline of one.
import { type Child, h, reveal } from "./dom.js";
import { badge, card, count, details, note, some, table, title, tokenLink, tone, valueBlock, valueCode, when, who } from "./parts.js";
import type { ResultOf } from "./sdk.js";
import { call } from "./session.js";

type Content = ResultOf<"run/show">["prompt"];
type Step = ResultOf<"run/show">["steps"][number];


export const runsView = async (): Promise<Child> => [title("Runs", "What agents and commands did, the latest first."), card("", await runs(0))];

async function runs(offset: number): Promise<Child> {
  const found = await call("run/list", { offset });
  return [
    table(found.runs, {
      Item: (run) => tokenLink(run.token, run.item), Result: (run) => (run.ended ? valueCode({ value: run.result }) : badge("unfinished")),
      Steps: (run) => run.steps, Recorder: (run) => run.recorder, Agent: (run) => run.agent, Started: (run) => when(run.time),
    }) || note("No run is recorded. ", h("code", {}, "docket exec -- COMMAND"), " records one."),
    found.more && reveal("Show earlier runs", () => runs(offset + found.runs.length)),
  ];
}

function content(part?: Content): Child {
  if (part?.value === undefined) return part?.digest && note("Only its hash was kept.");
  return [valueBlock(part.value, 600), Boolean(part.cut) && note("It was cut short when it was recorded.")];
}

function elapsed(from: string, to: string): string {
  const seconds = (Date.parse(to) - Date.parse(from)) / 1000;
  return seconds < 100 ? `+${seconds.toFixed(2)} s` : `+${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`;
}

export async function timeline(token: string): Promise<Child> {
  const run = await call("run/show", { run: token });
  const event = (at: { token: string; time: string }, status: string | undefined, heading: Child, body: Child) =>
    h("li", { class: tone(status ?? ""), "aria-current": at.token === token && at.token !== run.token && "step" },
      h("p", {}, tokenLink(at.token, h("b", {}, heading)), status && badge(status), h("time", { title: at.time }, elapsed(run.time, at.time))), body);
  const step = (s: Step) => event(s, run.unanswered?.includes(s.n) ? "unfinished" : s.type === "gap" ? "gap" : s.status, [`${s.n}. ${s.name ?? s.type}`, s.actor && ` (${s.actor})`],
    details({ in: content(s.input), out: content(s.output), ...Object.fromEntries(Object.entries(s.streams ?? {}).map(([name, part]) => [name, content(part)])) }));
  const list = (items: Child) => h("ol", { class: "timeline" }, items);
  return [
    details({ Item: run.item, Started: [when(run.time), " by ", who(run)], Commit: run.checkout?.before.head?.slice(0, 12), Lost: run.gaps > 0 && count(run.gaps, "event") }),
    list(event({ token: run.start, time: run.time }, undefined, "Start", content(run.prompt))),
    some(run.steps, (part) => list(part.map(step))),
    run.end ? list(event(run.end, undefined, "End", content({ value: run.end.result }))) : note("The run has not ended."),
  ];
}
