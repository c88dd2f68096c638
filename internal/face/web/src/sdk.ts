// The page's one door to the TypeScript SDK, whose verifier it bundles.
export type { Operation, RequestOf, ResultOf } from "../../../../sdk/typescript/src/client.js";
export { base64 } from "../../../../sdk/typescript/src/primitives.js";
export { parseProof, type Proof } from "../../../../sdk/typescript/src/proof.js";
export { type DocketRecord, formatToken, parseRecord, parseToken } from "../../../../sdk/typescript/src/record.js";
export { type Finding, type Report, type Result, RUNGS, type Verdict } from "../../../../sdk/typescript/src/report.js";
export { Trust } from "../../../../sdk/typescript/src/trust.js";
export { Decimal, formatValue, parseValue, type Value } from "../../../../sdk/typescript/src/value.js";
export { verify } from "../../../../sdk/typescript/src/verify.js";
