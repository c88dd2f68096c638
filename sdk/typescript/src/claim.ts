// The rules of docs/reference/format-claims.md for a claim.
import { ensure, utf8 } from "./bytes.js";
import { array, map, optional, struct, text } from "./cbor.js";
import { type DocketRecord, time, value } from "./record.js";
import { MAX_TIME, MIN_TIME } from "./time.js";

const refs = optional(array(text));
const claimBody = struct({
  namespace: text, kind: optional(text), context: optional(map), valid_from: optional(time), valid_until: optional(time),
  confidence: optional(text), evidence: refs, from: refs, rule: optional(text), provenance: optional(text), derivation: optional(text),
  import: optional(struct({ op: text, name: optional(text), time, line: text })),
});

/** Returns the first and the last microsecond at which a claim holds, or throws a FormatError if it breaks a rule. */
export function validityOf(record: DocketRecord): [first: bigint, last: bigint] {
  const { namespace, context = [], confidence = "1", provenance = "{}", valid_from = MIN_TIME, valid_until = MAX_TIME + 1n } = claimBody(record.body);
  ensure(
    record.method === "claims@1" && record.value !== undefined && !record.inputs
      && [namespace, record.subject, record.property].every((part) => part && !part.includes("\0"))
      && utf8(namespace).length <= 512
      && [...context].every(([name, each]) => name !== "" && value(each) !== undefined)
      && /^\d+(\.\d+)?(e-\d{1,3})?$/.test(confidence) && Number(confidence) <= 1
      && provenance.startsWith("{") && value(provenance)
      && valid_from <= valid_until,
    "it is not a well-formed claim",
  );
  return [valid_from, valid_until - 1n];
}
