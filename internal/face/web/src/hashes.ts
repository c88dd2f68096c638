// BLAKE3 and SHA-256. WebCrypto lacks the first, and gives the second only as a
// promise, which the verifier cannot wait for on each step of a path.

const primes = Array.from({ length: 310 }, (_, i) => i + 2).filter((n, _, all) => all.every((d) => d >= n || n % d > 0));
const fraction = (x: number): number => ((x % 1) * 2 ** 32) | 0;
const IV = Int32Array.from(primes.slice(0, 8), (p) => fraction(Math.sqrt(p)));
const K = Int32Array.from(primes, (p) => fraction(Math.cbrt(p)));

const rotate = (x: number, n: number): number => (x >>> n) | (x << (32 - n));
const at = (words: ArrayLike<number>, i: number): number => words[i] as number;

function bytesOf(words: Int32Array, littleEndian: boolean): Uint8Array {
  const view = new DataView(new ArrayBuffer(32));
  for (let i = 0; i < 8; i++) view.setInt32(4 * i, at(words, i), littleEndian);
  return new Uint8Array(view.buffer);
}

export function sha256(data: Uint8Array): Uint8Array {
  const padded = new Uint8Array(Math.ceil((data.length + 9) / 64) * 64);
  const view = new DataView(padded.buffer);
  padded.set(data);
  padded[data.length] = 0x80;
  view.setBigUint64(padded.length - 8, BigInt(data.length) * 8n);
  const state = IV.slice();
  const w = new Int32Array(64);
  for (let block = 0; block < padded.length; block += 64) {
    const v = state.slice();
    for (let i = 0; i < 64; i++) {
      if (i < 16) {
        w[i] = view.getInt32(block + 4 * i);
      } else {
        const x = at(w, i - 15), y = at(w, i - 2);
        w[i] = at(w, i - 16) + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) + at(w, i - 7) + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
      }
      const a = at(v, 0), e = at(v, 4);
      const t1 = at(v, 7) + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & at(v, 5)) ^ (~e & at(v, 6))) + at(K, i) + at(w, i);
      const t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & at(v, 1)) ^ (a & at(v, 2)) ^ (at(v, 1) & at(v, 2)));
      for (let j = 7; j > 0; j--) v[j] = at(v, j - 1);
      v[4] = at(v, 4) + t1;
      v[0] = t1 + t2;
    }
    for (let i = 0; i < 8; i++) state[i] = at(state, i) + at(v, i);
  }
  return bytesOf(state, false);
}

const CHUNK_START = 1, CHUNK_END = 2, PARENT = 4, ROOT = 8;
const PERMUTATION = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
/** The order in which each of the seven rounds takes the block's words. */
const ROUNDS = [PERMUTATION.map((_, i) => i)];
for (let round = 0; round < 6; round++) ROUNDS.push(PERMUTATION.map((i) => at(ROUNDS[round] as number[], i)));

function compress(chain: Int32Array, block: Int32Array, counter: number, length: number, flags: number): Int32Array {
  const v = new Int32Array(16);
  v.set(chain);
  v.set([at(IV, 0), at(IV, 1), at(IV, 2), at(IV, 3), counter, 0, length, flags], 8);
  for (const order of ROUNDS) {
    for (let i = 0; i < 16; i++) {
      // Four columns and then four diagonals, each mixed with two words.
      const a = (i >> 1) & 3, slant = i >> 3, second = i & 1;
      const b = 4 + ((a + slant) & 3), c = 8 + ((a + 2 * slant) & 3), d = 12 + ((a + 3 * slant) & 3);
      v[a] = at(v, a) + at(v, b) + at(block, at(order, i));
      v[d] = rotate(at(v, d) ^ at(v, a), second ? 8 : 16);
      v[c] = at(v, c) + at(v, d);
      v[b] = rotate(at(v, b) ^ at(v, c), second ? 7 : 12);
    }
  }
  return chain.map((_, i) => at(v, i) ^ at(v, i + 8));
}

/** Returns the chaining value of the subtree over data, whose first chunk has a number. */
function subtree(data: Uint8Array, chunk: number, root: number): Int32Array {
  if (data.length > 1024) {
    let left = 1024;
    while (2 * left < data.length) left *= 2;
    const children = Int32Array.of(...subtree(data.subarray(0, left), chunk, 0), ...subtree(data.subarray(left), chunk + left / 1024, 0));
    return compress(IV, children, 0, 64, PARENT | root);
  }
  let chain: Int32Array = IV;
  for (let start = 0; start === 0 || start < data.length; start += 64) {
    const length = Math.min(64, data.length - start);
    const block = new Int32Array(16);
    for (let i = 0; i < length; i++) block[i >> 2] = at(block, i >> 2) | (at(data, start + i) << (8 * i));
    chain = compress(chain, block, chunk, length, (start === 0 ? CHUNK_START : 0) | (start + 64 >= data.length ? CHUNK_END | root : 0));
  }
  return chain;
}

export const blake3 = (data: Uint8Array): Uint8Array => bytesOf(subtree(data, 0, ROOT), true);
