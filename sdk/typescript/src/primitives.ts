// All that the verifier takes from libraries.
import { ed25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE, concatBytes, equalBytes } from "@noble/curves/utils.js";
import { sha512 } from "@noble/hashes/sha2.js";

export { bytesToHex as hex, bytesToNumberBE as bigEndian, concatBytes as join, equalBytes as same } from "@noble/curves/utils.js";
export { blake3 } from "@noble/hashes/blake3.js";
export { sha256 } from "@noble/hashes/sha2.js";
export { base32nopad, base64 } from "@scure/base";

/** Verifies without the cofactor. The library's own verify uses it, and so accepts more. */
export function signedBy(key: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  const { Point } = ed25519;
  const r = signature.subarray(0, 32);
  const s = bytesToNumberLE(signature.subarray(32));
  if (signature.length !== 64 || s >= Point.Fn.ORDER) return false;
  const k = bytesToNumberLE(sha512(concatBytes(r, key, message))) % Point.Fn.ORDER;
  try {
    return equalBytes(Point.BASE.multiplyUnsafe(s).subtract(Point.fromBytes(key).multiplyUnsafe(k)).toBytes(), r);
  } catch {
    return false; // the key is not on the curve
  }
}
