// The rungs that the records of a batch share: signature, log and witness.
import { attempt, base32, bigEndian, hex, join, quote, same, signedBy, utf8 } from "./bytes.js";
import { hasSigned, type Note, parseNote } from "./note.js";
import type { Batch, Entry } from "./proof.js";
import type { DocketRecord } from "./record.js";
import { fail, type Finding, pass, skip } from "./report.js";
import { follow } from "./tree.js";
import type { Trust } from "./trust.js";

/** A checkpoint that a trusted log key has signed. */
interface Opened {
  note: Note;
  log: string;
  witnessed: boolean;
}

interface Examined {
  signed: boolean;
  revoked: boolean;
  /** The checkpoints of its sound inclusions. */
  under: Opened[];
}

/** Examines each batch and checkpoint of one check once, and holds their paths against each other. */
export class Batches {
  readonly #examined = new Map<Batch, Examined>();
  readonly #opened = new Map<string, Opened | undefined>();
  readonly #ranges = new Map<string, Uint8Array>();
  readonly #forked = new Set<string>();

  constructor(private readonly trust: Trust) {}

  signature(batch: Batch, entry: Entry, id: Uint8Array, record: DocketRecord): Finding {
    const { signed, revoked } = this.#examine(batch);
    if (!signed) return fail("the batch's head is malformed, or its signature is invalid");
    const author = base32(batch.head.subarray(1, 33));
    const tree = { size: bigEndian(batch.head.subarray(33, 37)), root: batch.head.subarray(37, 69) };
    const name = this.trust.authors.get(author);
    const ownRevocation = tree.size === 1n && record.kind === "key" && record.property === "revocation" && record.subject === author;
    if (name === undefined) return fail(`signed by ${author}, who is not a trusted author`);
    if (revoked && !ownRevocation) return fail(`key ${author} is revoked, and the batch is not proven under the cutoff`);
    if (!follow(id, entry, tree)) return fail("the record is not among those that the author signed");
    if (record.author !== author) return fail(`the record names author ${record.author}, but ${author} signed it`);
    if (this.trust.devices.has(author)) return skip(`${author} is a device, and this verifier lacks the rule for devices`);
    return pass(`signed by ${name ? `${name} (${author.slice(0, 8)}…)` : author}`);
  }

  /** Call this only after `signature` has seen every batch of the check: a later one may show a fork. */
  logged(batch: Batch): { log: Finding; witness: Finding } {
    const { under } = this.#examine(batch);
    const witness = skip("there is no sound checkpoint to cosign");
    const fork = under.find(({ log }) => this.#forked.has(log));
    if (fork) return { log: fail(`log ${fork.note.origin} has shown two histories`), witness };
    if (!under[0]) return { log: fail("the batch is under no checkpoint that a trusted log signed"), witness };
    const log = pass(`under size ${under[0].note.size} of ${under[0].note.origin}; no earlier checkpoint to hold it against`);
    const { quorum } = this.trust;
    if (quorum === undefined) return { log, witness: skip("the trust sets no quorum") };
    if (under.some(({ witnessed }) => witnessed)) return { log, witness: pass(`quorum ${quote(quorum)} cosigned`) };
    return { log, witness: fail(`quorum ${quote(quorum)} has not cosigned the checkpoint`) };
  }

  #examine(batch: Batch): Examined {
    let examined = this.#examined.get(batch);
    if (!examined) {
      const { head, logs } = batch;
      const lines = this.trust.cutoffs.get(base32(head.subarray(1, 33))) ?? [];
      const revoked = lines.some((line) => !line.some((cutoff) => logs.some((inclusion) => follow(head, inclusion, cutoff))));
      examined = { signed: soundHead(head), revoked, under: this.#include(batch) };
      this.#examined.set(batch, examined);
    }
    return examined;
  }

  #include({ head, logs }: Batch): Opened[] {
    return logs.flatMap((inclusion) => {
      const opened = inclusion.checkpoint && this.#open(inclusion.checkpoint);
      const ranges = opened && follow(head, inclusion, opened.note);
      if (!ranges) return [];
      for (const [lo, hi, hash] of ranges) {
        const range = `${opened.log} ${lo} ${hi}`;
        if (!same(this.#ranges.get(range) ?? hash, hash)) this.#forked.add(opened.log);
        this.#ranges.set(range, hash);
      }
      return [opened];
    });
  }

  #open(checkpoint: Uint8Array): Opened | undefined {
    const key = hex(checkpoint);
    if (!this.#opened.has(key)) {
      const note = attempt(() => parseNote(checkpoint));
      const log = note && this.trust.logs.find((each) => each.name === note.origin && hasSigned(each, note));
      this.#opened.set(key, log && { note, log: `${log.name} ${hex(log.key)}`, witnessed: this.trust.witnessed(note) });
    }
    return this.#opened.get(key);
  }
}

function soundHead(head: Uint8Array): boolean {
  if (head.length !== 133 || head[0] !== 1) return false;
  const count = bigEndian(head.subarray(33, 37));
  return count >= 1n && count <= 1024n && signedBy(head.subarray(1, 33), join(utf8("docket batch\n"), head.subarray(0, 69)), head.subarray(69));
}
