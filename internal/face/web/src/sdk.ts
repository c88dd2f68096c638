// The page's one door to the TypeScript SDK, whose verifier it bundles.
import { verify } from "../../../../sdk/typescript/src/verify.js";
import { withSignatures } from "./primitives.js";

export { parseProof, type Proof } from "../../../../sdk/typescript/src/proof.js";
export { type DocketRecord, formatToken, parseRecord, parseToken } from "../../../../sdk/typescript/src/record.js";
export { type Finding, type Report, type Result, RUNGS, type Verdict } from "../../../../sdk/typescript/src/report.js";
export { Trust } from "../../../../sdk/typescript/src/trust.js";
export { Decimal, formatValue, parseValue, type Value } from "../../../../sdk/typescript/src/value.js";

export const verifyHere = (...what: Parameters<typeof verify>) => withSignatures(() => verify(...what));
