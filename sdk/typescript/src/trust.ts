// Whom a receiver believes.
import { attempt, base32, ensure, FormatError, fromUtf8, parseId, quote, utf8, within } from "./bytes.js";
import { type Checkpoint, hasSigned, LOG_KEY, type Note, type NoteKey, parseCheckpoint, parseVkey, WITNESS_KEY } from "./note.js";

/** A witness, or a group of parties. One of emem's witnesses has no key here, and no members. */
interface Party {
  key?: NoteKey;
  needs: number;
  members: string[];
}

/** A trust file, such as `docket whoami` prints. */
export class Trust {
  /** The name that the receiver gave each author, or "". */
  readonly authors = new Map<string, string>();
  readonly devices = new Set<string>();
  /** The cutoffs of each of a key's revoked lines. */
  readonly cutoffs = new Map<string, Checkpoint[][]>();
  readonly logs: NoteKey[] = [];
  #quorum: string | undefined;
  readonly #parties = new Map<string, Party>();
  readonly #grouped = new Set<string>();
  readonly #witnessKeys = new Set<string>();

  /** Reads the file's text or bytes, or throws a FormatError. */
  constructor(file: string | Uint8Array) {
    within("malformed trust", () => {
      ensure((typeof file === "string" ? utf8(file) : file).length <= 1 << 20, "it is over the limit of 1 MiB");
      const seen = new Set<string>();
      (typeof file === "string" ? file : fromUtf8(file)).split("\n").forEach((raw, i) => {
        within(`line ${i + 1}`, () => {
          const [keyword, ...rest] = wordsOf(raw);
          const line = [keyword, ...rest].join(" ");
          if (keyword !== undefined && !keyword.startsWith("#") && !seen.has(line)) this.#read(keyword, rest);
          seen.add(line);
        });
      });
    });
  }

  /** The witness or group that must cosign, if any. */
  get quorum(): string | undefined {
    return this.#quorum === "none" ? undefined : this.#quorum;
  }

  /** Reports whether the quorum has cosigned a checkpoint. */
  witnessed(note: Note): boolean {
    const met = new Set<string | undefined>();
    for (const [name, { key, needs, members }] of this.#parties) {
      if (key ? hasSigned(key, note) : members.filter((member) => met.has(member)).length >= needs) met.add(name);
    }
    return met.has(this.quorum);
  }

  #read(keyword: string, words: string[]): void {
    const [first = "", ...rest] = words;
    const is = (wanted: string, min: number, max = min): boolean => keyword === wanted && min <= words.length && words.length <= max;
    if (is("author", 1, Infinity) || is("admin", 1, Infinity)) {
      this.#author(parseId(first), rest);
    } else if (is("device", 1, Infinity)) {
      this.devices.add(parseId(first));
      this.#author(parseId(first), rest.filter((word) => !word.includes("=")));
    } else if (is("revoked", 4, Infinity) && rest.length % 3 === 0) {
      const line = Array.from({ length: rest.length / 3 }, (_, i) => parseCheckpoint(rest.slice(3 * i, 3 * i + 3)));
      this.cutoffs.set(parseId(first), [...(this.cutoffs.get(parseId(first)) ?? []), line]);
    } else if (is("emem", 1)) {
      parseId(first);
    } else if (is("log", 1, 2)) {
      this.logs.push(parseVkey(first, [LOG_KEY]));
    } else if (is("witness", 2, 3)) {
      this.#witness(first, rest[0] as string);
    } else if (is("group", 3, Infinity)) {
      this.#group(first, rest[0] as string, rest.slice(1));
    } else if (is("quorum", 1)) {
      ensure(this.#quorum === undefined, "there is a quorum line already");
      ensure(first === "none" || this.#parties.has(first), `quorum ${quote(first)} is not defined above`);
      this.#quorum = first;
    } else {
      throw new FormatError(`${quote(keyword)} with ${words.length} words after it is not a trust line`);
    }
  }

  #author(key: string, name: string[]): void {
    if (!this.authors.get(key)) this.authors.set(key, name.join(" "));
  }

  #witness(name: string, text: string): void {
    const bare = attempt(() => parseId(text));
    const key = bare ? undefined : { ...parseVkey(text, [LOG_KEY, WITNESS_KEY]), type: WITNESS_KEY };
    const identity = key ? base32(key.key) : text.toLowerCase();
    ensure(!this.#witnessKeys.has(identity), `witness ${quote(name)} has another witness's key`);
    this.#witnessKeys.add(identity);
    this.#define(name, { key, needs: 1, members: [] });
  }

  #group(name: string, threshold: string, members: string[]): void {
    for (const member of members) {
      ensure(this.#parties.has(member) && !this.#grouped.has(member), `member ${quote(member)} must be defined above, and be in one group only`);
      this.#grouped.add(member);
    }
    const needs = threshold === "any" ? 1 : threshold === "all" ? members.length : /^\d+$/.test(threshold) ? Number(threshold) : 0;
    ensure(1 <= needs && needs <= members.length, `threshold ${quote(threshold)} must be any, all, or 1 to ${members.length}`);
    this.#define(name, { needs, members });
  }

  #define(name: string, party: Party): void {
    ensure(name !== "none" && !this.#parties.has(name), `the name ${quote(name)} is taken`);
    this.#parties.set(name, party);
  }
}

function wordsOf(raw: string): string[] {
  let end = raw.length;
  while (raw[end - 1] === "\r") end--;
  const line = raw.slice(raw.startsWith("\ufeff") ? 1 : 0, end).replaceAll("\t", " ");
  ensure(!/[\p{Cc}\p{Surrogate}\u2028\u2029]/u.test(line), "it holds a control character; save the file as UTF-8, with LF or CRLF");
  return line.split(" ").filter((word) => word !== "");
}
