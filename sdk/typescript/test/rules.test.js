// Rules of the format that the shared vectors do not reach.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ed25519, ED25519_TORSION_SUBGROUP } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, numberToBytesLE } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";
import { signedBy } from "../dist/bytes.js";
import { verify } from "../dist/index.js";

test("a signature that holds only with the cofactor is invalid", () => {
  const { Point } = ed25519;
  const [secret, nonce, message] = [7n, 11n, Buffer.from("hello")];
  const key = Point.BASE.multiply(secret).toBytes();
  const sign = (torsion) => {
    const r = Point.BASE.multiply(nonce).add(torsion).toBytes();
    const k = bytesToNumberLE(sha512(Buffer.concat([r, key, message])));
    return Buffer.concat([r, numberToBytesLE((nonce + k * secret) % Point.Fn.ORDER, 32)]);
  };
  const twisted = sign(Point.fromHex(ED25519_TORSION_SUBGROUP[1]));
  assert.ok(signedBy(key, message, sign(Point.ZERO)) && ed25519.verify(twisted, message, key));
  assert.equal(signedBy(key, message, twisted), false);
});

test("a question that would ask nothing is an error, and a proof may be an ArrayBuffer", () => {
  const proof = new TextEncoder().encode("not one").buffer;
  // @ts-expect-error: JavaScript has no compiler to refuse it
  assert.throws(() => verify(proof, "", new Map([["subject", "a"]])), /not Maps/);
  // @ts-expect-error: JavaScript has no compiler to refuse it
  assert.throws(() => verify(proof, "", { fields: new Map([["unit", "m"]]) }), /not Maps/);
  assert.throws(() => verify(proof, ""), /malformed proof: it does not start/);
  // @ts-expect-error: JavaScript has no compiler to refuse it
  assert.throws(() => verify("v.docket", ""), /not its name/);
});
