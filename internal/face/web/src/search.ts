// The ledger's latest records, and search over subjects and claims.
import { keyOf } from "./conflicts.js";
import { type Child, h, later, reveal } from "./dom.js";
import { address, badge, brief, card, clip, note, subjectLink, table, title, tokenLink, valueCode, when, who } from "./parts.js";
import { type Entry, RECALLED } from "./record.js";
import { call } from "./session.js";

const KINDS = { All: "", Facts: "fact", Derivations: "derivation", Claims: "claim", "Bundles and surveys": "bundle", Runs: "run" };

export async function ledgerView(query: URLSearchParams): Promise<Child> {
  const kind = query.get("kind") ?? "";
  return [
    title("Ledger", "The latest records, as stored. Open one to check it. Times are in UTC."),
    h("nav", { class: "tabs", "aria-label": "Kind" }, Object.entries(KINDS).map(([name, each]) => h("a", { href: address("", { kind: each }), "aria-current": each === kind && "true" }, name))),
    card("", await records(kind)),
  ];
}

function about({ kind, subject = "", property, body }: Entry): Child {
  if (typeof body?.purpose === "string") return clip(body.purpose, 80);
  return [RECALLED.includes(kind) ? subjectLink(subject, property, clip(subject, 40)) : clip(brief(subject), 40), property && h("span", { class: "muted" }, ` ${clip(property, 40)}`)];
}

async function records(kind: string, before?: number): Promise<Child> {
  const found = await call("log", { kind, before, limit: 30 });
  return [
    table(found.records as Entry[], {
      Record: (entry) => tokenLink(entry.token), About: about,
      Value: ({ erased_by, value, body }) => (erased_by ? badge("erased") : value !== undefined && valueCode({ value, unit: typeof body?.unit === "string" ? body.unit : undefined })),
      By: who, Signed: (entry) => when(entry.signed_at),
    }) || note("Nothing is recorded yet. Try ", h("code", {}, "docket observe package.json --select 'json:$.version'"), "."),
    found.next !== undefined && reveal("Show earlier records", () => records(kind, found.next)),
  ];
}

export async function searchView(query: URLSearchParams): Promise<Child> {
  const text = query.get("q") ?? "";
  // The subjects that begin so come at once. The others may take several calls to find.
  const first = await call("subjects", { prefix: text });
  const here = location.hash;
  const shown = new Set(first.subjects);
  const list = (subjects: string[]) => subjects.length > 0 && h("ul", { class: "subjects" }, subjects.map((subject) => h("li", {}, subjectLink(subject))));

  async function others(from?: string): Promise<Child> {
    const { subjects, next } = await call("subjects", { words: text, from });
    const fresh = subjects.filter((subject) => !shown.has(subject));
    for (const subject of fresh) shown.add(subject);
    if (!next || location.hash !== here) return [list(fresh), shown.size === 0 && note("No subject has these words.")];
    return [list(fresh), fresh.length > 0 ? reveal("Find more", () => others(next)) : later(() => others(next))];
  }

  async function claims(offset: number): Promise<Child> {
    const found = await call("claim/search", { text, offset });
    return [
      table(found.claims, {
        Claim: (claim) => tokenLink(claim.token, keyOf(claim)), Value: valueCode, By: who,
        State: ({ state = "" }) => (state === "disputed" ? h("a", { href: address("conflicts") }, state) : state),
      }) || note("No standing claim has these words."),
      found.more && reveal("Find more", () => claims(offset + found.claims.length)),
    ];
  }

  return [
    title(`Search: ${text}`),
    card("Subjects", list(first.subjects), first.next ? reveal("Find more", () => others()) : later(() => others())),
    card("Claims", later(() => claims(0))),
  ];
}
