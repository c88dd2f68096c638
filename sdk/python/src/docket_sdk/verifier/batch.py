"""The rungs that the records of a batch share: signature, log and witness."""

from typing import Any, NamedTuple

from ..values import FormatError
from .encoding import base32, signed_by
from .note import Checkpoint, NoteKey, parse_note
from .record import Record
from .report import Finding
from .tree import Ranges, follow
from .trust import Trust


class Opened(NamedTuple):
    """A checkpoint that a trusted log key has signed."""

    checkpoint: Checkpoint
    log: NoteKey
    witnessed: bool


class Logs:
    """Opens each checkpoint of one check once, and holds the paths into a log against each other."""

    def __init__(self, trust: Trust) -> None:
        self.trust = trust
        self.forked: set[NoteKey] = set()
        self._opened: dict[bytes, Opened | None] = {}
        self._ranges: dict[NoteKey, Ranges] = {}

    def include(self, head: bytes, inclusion: dict[str, Any]) -> Opened | None:
        """Return the checkpoint of an inclusion, if that is sound."""
        data = inclusion.get("checkpoint", b"")
        if data not in self._opened:
            self._opened[data] = self._open(data)
        if not (opened := self._opened[data]) or not (ranges := _leads(head, inclusion, opened.checkpoint)):
            return None
        known = self._ranges.setdefault(opened.log, {})
        if any(known.setdefault(span, hashed) != hashed for span, hashed in ranges.items()):
            self.forked.add(opened.log)
        return opened

    def _open(self, data: bytes) -> Opened | None:
        try:
            note = parse_note(data)
        except FormatError:
            return None
        for log in self.trust.logs:
            if log.name == note.checkpoint.origin and log.has_signed(note):
                return Opened(note.checkpoint, log, self.trust.witnessed(note))
        return None


def _leads(head: bytes, inclusion: dict[str, Any], to: Checkpoint) -> Ranges | None:
    return follow(head, inclusion["index"], inclusion["path"], to.size, to.root)


class Batch:
    def __init__(self, batch: dict[str, Any], logs: Logs) -> None:
        head, inclusions = batch["head"], batch["logs"]
        self._logs, self._trust = logs, logs.trust
        self._author, self._count, self._root = head[1:33], int.from_bytes(head[33:37]), head[37:69]
        well_formed = len(head) == 133 and head[0] == 1 and 1 <= self._count <= 1024
        self._signed = well_formed and signed_by(self._author, b"docket batch\n" + head[:69], head[69:])
        lines = self._trust.cutoffs.get(self._author, [])
        self._revoked = not all(any(_leads(head, each, cutoff) for cutoff in line for each in inclusions) for line in lines)
        self._under = [opened for each in inclusions if (opened := logs.include(head, each))]

    def signature(self, entry: dict[str, Any], record: Record) -> Finding:
        author, name = base32(self._author), self._trust.authors.get(self._author)
        own_revocation = (self._count, record.kind, record.property, record.subject) == (1, "key", "revocation", author)
        if not self._signed:
            return Finding("fail", "the batch's head is malformed, or its signature is invalid")
        if name is None:
            return Finding("fail", f"signed by {author}, who is not a trusted author")
        if self._revoked and not own_revocation:
            return Finding("fail", f"key {author} is revoked, and the batch is not proven under the cutoff")
        if not follow(entry["id"], entry["index"], entry["path"], self._count, self._root):
            return Finding("fail", "the record is not among those that the author signed")
        if record.author != self._author:
            return Finding("fail", f"the record names author {base32(record.author)}, but {author} signed it")
        if self._author in self._trust.devices:
            return Finding("skipped", f"{author} is a device, and this verifier lacks the rule for devices")
        return Finding("pass", f"signed by {name} ({author:.8}…)" if name else f"signed by {author}")

    def logged(self) -> tuple[Finding, Finding]:
        """Return log and witness. Make every Batch of the check first: a later one may show a fork."""
        unsound = Finding("skipped", "there is no sound checkpoint to cosign")
        for opened in self._under:
            if opened.log in self._logs.forked:
                return Finding("fail", f"log {opened.log.name} has shown two histories"), unsound
        if not self._under:
            return Finding("fail", "the batch is under no checkpoint that a trusted log signed"), unsound
        origin, size, _ = self._under[0].checkpoint
        log = Finding("pass", f"under size {size} of {origin}; no earlier checkpoint to hold it against")
        if not self._trust.quorum:
            return log, Finding("skipped", "the trust sets no quorum")
        if any(opened.witnessed for opened in self._under):
            return log, Finding("pass", f"quorum {self._trust.quorum!r} cosigned")
        return log, Finding("fail", f"quorum {self._trust.quorum!r} has not cosigned the checkpoint")
