// What the SDK's verifier takes from libraries, made from what a browser has.
// build.js puts this in the place of sdk/typescript/src/primitives.ts.
export { blake3, sha256 } from "./hashes.js";

export const hex = (bytes: Uint8Array): string => bytes.reduce((text, byte) => text + byte.toString(16).padStart(2, "0"), "");
export const bigEndian = (bytes: Uint8Array): bigint => BigInt(`0x0${hex(bytes)}`);
export const same = (a: Uint8Array, b: Uint8Array): boolean => a.length === b.length && a.every((byte, i) => byte === b[i]);

export function join(...parts: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export const base32nopad = {
  encode(bytes: Uint8Array): string {
    let text = "";
    for (let bit = 0; bit < 8 * bytes.length; bit += 5) {
      const pair = ((bytes[bit >> 3] ?? 0) << 8) | (bytes[(bit >> 3) + 1] ?? 0);
      text += "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".charAt((pair >> (11 - (bit & 7))) & 31);
    }
    return text;
  },
};

export const base64 = {
  decode(text: string): Uint8Array {
    const binary = atob(text);
    if (btoa(binary) !== text) throw new Error("the base64 is not in its one spelling");
    return new Uint8Array(binary.length).map((_, i) => binary.charCodeAt(i));
  },
  encode(bytes: Uint8Array): string {
    let binary = "";
    for (let i = 0; i < bytes.length; i += 8192) binary += String.fromCharCode(...bytes.subarray(i, i + 8192));
    return btoa(binary);
  },
};

type Signed = [key: Uint8Array, message: Uint8Array, signature: Uint8Array];

let answer: ((signed: Signed) => boolean) | undefined;

export function signedBy(...signed: Signed): boolean {
  if (!answer) throw new Error("a signature was asked about outside withSignatures");
  return answer(signed);
}

/**
 * Runs a check, which cannot wait, on WebCrypto, which must be waited for. A run
 * that meets a new signature only collects it, and its result is thrown away.
 * The result is that of a run in which every answer was WebCrypto's.
 */
export async function withSignatures<T>(check: () => T): Promise<T> {
  const known = new Map<string, boolean>();
  for (;;) {
    const unknown = new Map<string, Signed>();
    answer = (signed) => {
      const name = signed.map(hex).join(" ");
      if (!known.has(name)) unknown.set(name, signed);
      return known.get(name) ?? true; // so that one run reaches them all
    };
    try {
      const result = check();
      if (unknown.size === 0) return result;
    } finally {
      answer = undefined;
    }
    await Promise.all(Array.from(unknown, async ([name, signed]) => known.set(name, await verify(signed))));
  }
}

async function verify([key, message, signature]: Signed): Promise<boolean> {
  if (!isSecureContext) throw new Error("a browser checks signatures only over HTTPS, on localhost or in a file");
  try {
    const imported = await crypto.subtle.importKey("raw", key.slice(), "Ed25519", false, ["verify"]);
    return await crypto.subtle.verify("Ed25519", imported, signature.slice(), message.slice());
  } catch (error) {
    if (error instanceof DOMException && error.name === "DataError") return false; // the key is not on the curve
    throw new Error("this browser cannot check Ed25519 signatures", { cause: error });
  }
}
