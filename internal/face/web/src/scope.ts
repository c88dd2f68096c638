// Scopes: where each unit of work fell on the lattice, and how far it drifted.
import { type Child, h, Slot, svg } from "./dom.js";
import { address, badge, card, clip, details, figures, note, table, tabs, title, tokenLink, tone, when } from "./parts.js";
import { plot } from "./plot.js";
import type { ResultOf } from "./sdk.js";
import { call } from "./session.js";

type Version = ResultOf<"scope/report">["versions"][number];
type Placement = ResultOf<"scope/report">["placements"][number];

export async function scopesView(): Promise<Child> {
  const { scopes } = await call("scope/list");
  return [title("Scopes", "Whether work stayed where it was declared beforehand."), card("", table(scopes, {
    Scope: ({ name }) => h("a", { href: address("scope", { name }) }, name), Statement: (s) => clip(s.statement, 120),
    Placed: (s) => s.placed, "Drift to review": (s) => s.waiting,
  }) || note("There are none. ", h("code", {}, "docket scope declare"), " makes one."))];
}

export async function scopeView(query: URLSearchParams): Promise<Child> {
  const name = query.get("name") ?? "";
  const report = await call("scope/report", { name });
  const { summary, versions, placements } = report;
  const latest = versions.at(-1);
  const drawn = new Slot();
  const names = versions.map(({ version }) => `version ${version}`);
  const gaps = [...report.gaps, ...report.refused];
  return [
    title([name, " ", badge(report.status)], latest?.statement),
    card("", figures({ placed: summary.placed, "in scope": summary.in, drifted: summary.drift, "to review": summary.waiting, "open gaps": summary.open_gaps, "not placed": summary.unplaced }),
      report.notes.map((text) => note(text))),
    tabs("Version", names, names.at(-1) ?? "", (chosen) => drawn.show(() => {
      const version = versions[names.indexOf(chosen)];
      return version && pictures(version, placements.filter(({ scope }) => scope === version.token));
    })),
    drawn.element,
    placements.length > 0 && card("Placements", table(placements.toReversed(), {
      Commit: (p) => tokenLink(p.token ?? "", h("code", {}, p.commit.slice(0, 8))), Verdict: (p) => badge(p.verdict), Distance: (p) => p.distance,
      Work: (p) => [p.message, p.reasons?.map((reason) => note(reason)), p.review && note(`Reviewed: the ${p.review.wrong} was wrong. ${p.review.note ?? ""}`)],
      Placed: (p) => p.signed_at && when(p.signed_at),
    }, 20)),
    gaps.length > 0 && card("Gaps and refusals", table(gaps, { Cause: (gap) => gap.cause, State: (gap) => badge(gap.open ? "open" : "closed"), Detail: (gap) => gap.detail })),
    note(`This is sufficient for ${report.sufficient_for}. It is not sufficient for ${report.not_sufficient_for}.`),
  ];
}

const linked = (p: Placement) => ({ href: address("record", { token: p.token }), label: `${p.commit.slice(0, 8)} ${p.message ?? ""}\n${p.location}` });

function pictures(version: Version, placements: Placement[]): Child {
  const points = placements.map((p, i) => ({ x: i + 1, y: p.distance, kind: `dot ${tone(p.verdict)}`, ...linked(p) }));
  return h("div", { class: "split even" },
    card("Lattice", lattice(version, placements), note("Rows and columns are passages of the repository as it was declared. The shaded corner is the scope, and a dot is a commit, by what its furthest part resembles.")),
    card("Drift",
      points.length > 0 && plot({ name: "Distance of each commit", x: "count", points, line: points, radius: points.length > 100 ? 3 : 5, rule: { y: version.threshold, label: `threshold ${version.threshold}` } }),
      note(points.length > 0 ? "Each commit's distance from the scope, in thousandths, in order. A path outside the scope is drift at any distance." : "No work has been placed under this version."),
      details({ Paths: h("code", {}, version.paths.join(" ")), Declaration: tokenLink(version.token ?? "") })));
}

function lattice({ lane_anchors: lane, anchors }: Version, placements: Placement[]): SVGElement {
  const CELLS = 144, UNIT = 2.5, SIDE = CELLS * UNIT;
  // Where the folder that the anchors come from changes, with room for its name.
  const bands: { at: number; name: string }[] = [];
  anchors?.forEach((files, at) => {
    const name = files?.[0]?.replace(/\/.*/, "/");
    const last = bands.at(-1);
    if (name && name !== last?.name && at - (last?.at ?? -CELLS) >= 7) bands.push({ at, name });
  });
  return svg("svg", { class: "lattice", viewBox: `-84 -8 ${SIDE + 92} ${SIDE + 16}`, role: "img", "aria-label": "Commits on the scope's lattice" },
    svg("rect", { class: "track", width: SIDE, height: SIDE }),
    Array.from({ length: 11 }, (_, i) => svg("path", { class: "grid", d: `M${(i + 1) * 12 * UNIT} 0v${SIDE}M0 ${(i + 1) * 12 * UNIT}h${SIDE}` })),
    svg("rect", { class: "lane", width: lane * UNIT, height: lane * UNIT }),
    bands.map(({ at, name }) => svg("text", { class: "label", x: -8, y: at * UNIT + 9, "text-anchor": "end" }, clip(name, 11))),
    placements.map((p) => svg("a", { href: linked(p).href, tabindex: -1 },
      svg("circle", { class: `dot ${tone(p.verdict)}`, cx: (p.cell[1] + 0.5) * UNIT, cy: (p.cell[0] + 0.5) * UNIT, r: 5 }, svg("title", {}, linked(p).label)))));
}
