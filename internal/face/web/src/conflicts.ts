// Claims that disagree, side by side, and the ways to settle them.
import { type Child, fill, form, h, problem } from "./dom.js";
import { typedValue } from "./ladder.js";
import { badge, card, count, details, field, note, some, timeText, title, tokenLink, valueBlock, valueText, when, who } from "./parts.js";
import { formatValue, type RequestOf, type ResultOf } from "./sdk.js";
import { call } from "./session.js";

type Conflict = ResultOf<"claim/conflicts">["conflicts"][number];
type Claim = Conflict["candidates"][number];

export const keyOf = ({ namespace, subject, predicate }: Conflict | Claim): string => [namespace, subject, predicate].filter(Boolean).join(" · ");

export async function conflictsView(): Promise<Child> {
  const { conflicts, notes = [] } = await call("claim/conflicts");
  return [
    title("Conflicts", conflicts.length > 0 ? `${count(conflicts.length, "disagreement")} to settle. A resolution is a signed record, and erases no claim.` : "No claims disagree now."),
    notes.map((text) => note(text)),
    some(conflicts, (part) => part.map(conflictCard), 20),
  ];
}

function conflictCard(conflict: Conflict): HTMLElement {
  const [reason, other] = [h("input"), h("input", { required: true })];
  const [status, result] = [h("span", {}, badge(conflict.status)), h("div", { role: "status", tabindex: -1 })];

  async function resolve(choice: RequestOf<"claim/resolve">, kept?: HTMLElement): Promise<void> {
    controls.disabled = true;
    try {
      const made = await call("claim/resolve", { conflict: conflict.id, namespace: conflict.namespace, reason: reason.value || undefined, ...choice });
      kept?.classList.add("kept");
      fill(status, badge(made.conflict.status));
      fill(result, h("p", {}, "Recorded as ", tokenLink(made.token), "."));
    } catch (error) {
      controls.disabled = false;
      fill(result, problem(error));
    }
    result.focus();
  }

  const candidate = (claim: Claim): HTMLElement => {
    const box: HTMLElement = h("div", { class: "candidate" },
      formatValue(claim.value).length > 60 ? valueBlock(claim.value) : h("p", { class: "said" }, valueText(claim)),
      details({
        By: [who(claim), claim.count > 1 && ` (said ${claim.count} times)`], Made: when(claim.made_at), Confidence: formatValue(claim.confidence),
        From: claim.valid_from && timeText(claim.valid_from), Until: claim.valid_until && timeText(claim.valid_until), Where: claim.context !== undefined && formatValue(claim.context),
        Evidence: claim.evidence?.map((token) => [tokenLink(token), " "]) ?? "none", Record: tokenLink(claim.token),
      }),
      h("button", { class: "primary", "aria-label": `Keep ${valueText(claim)}`, onclick: () => resolve({ select: [claim.token] }, box) }, "Keep this"));
    return box;
  };

  const controls = h("fieldset", {},
    h("div", { class: "candidates" }, conflict.candidates.map(candidate)),
    h("div", { class: "row" },
      field("Reason, kept with your choice", reason),
      form({ class: "row" }, () => resolve({ outcome: "replace", value: typedValue(other.value) }), field("Another value", other), h("button", {}, "Replace")),
      h("button", { onclick: () => resolve({ outcome: "preserve" }) }, "Let all stand")));
  return card([keyOf(conflict), " ", status], conflict.reason && note(conflict.reason), controls, result);
}
