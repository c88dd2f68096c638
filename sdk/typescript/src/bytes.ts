// Text encodings, as strict as docs/reference/format.md makes them.
import { base32nopad, base64 } from "./primitives.js";

export { bigEndian, hex, join, same, signedBy } from "./primitives.js";

/** Input that is not what it should be. This is never a verdict: nothing was checked. */
export class FormatError extends Error {
  override name = "FormatError";
}

/** Returns what read does, or undefined if it finds its input malformed. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof FormatError) return undefined;
    throw error;
  }
}

/** Says where read found its input malformed. */
export function within<T>(place: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof FormatError ? new FormatError(`${place}: ${error.message}`) : error;
  }
}

export function ensure(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new FormatError(otherwise);
}

export const quote = (text: string): string => JSON.stringify(text.slice(0, 100));

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const utf8 = (text: string): Uint8Array => encoder.encode(text);

export function fromUtf8(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new FormatError("the text is not UTF-8");
  }
}

export const base32 = (bytes: Uint8Array): string => base32nopad.encode(bytes).toLowerCase();

/** Returns an id or a key in lower case. */
export function parseId(text: string): string {
  ensure(/^[a-z2-7]{51}[aq]$/i.test(text), `${quote(text)} is not 32 bytes in base32`);
  return text.toLowerCase();
}

export function fromBase64(text: string): Uint8Array {
  try {
    return base64.decode(text);
  } catch {
    throw new FormatError(`${quote(text)} is not base64`);
  }
}
