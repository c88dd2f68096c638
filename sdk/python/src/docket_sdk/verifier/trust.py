"""Whom a receiver believes."""

import re
from typing import NamedTuple

from ..values import FormatError, ensure
from .encoding import from_utf8, parse_id
from .note import LOG_KEY, WITNESS_KEY, Checkpoint, Note, NoteKey, parse_checkpoint, parse_vkey

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


class _Party(NamedTuple):
    """A witness, or a group of parties. One of emem's witnesses has no key here, and no members."""

    key: NoteKey | None = None
    needs: int = 1
    members: tuple[str, ...] = ()


class Trust:
    """A trust file, such as `docket whoami` prints. A malformed one raises FormatError."""

    def __init__(self, file: str | bytes) -> None:
        self.authors: dict[bytes, str] = {}
        self.devices: set[bytes] = set()
        self.cutoffs: dict[bytes, list[list[Checkpoint]]] = {}  # a list for each revoked line
        self.logs: list[NoteKey] = []
        self._quorum = ""
        self._parties: dict[str, _Party] = {}
        self._grouped: set[str] = set()
        self._witness_keys: set[bytes] = set()

        data = file.encode(errors="surrogatepass") if isinstance(file, str) else file
        ensure(len(data) <= 1 << 20, "malformed trust: it is over the limit of 1 MiB")
        seen = set()
        for number, raw in enumerate(data.split(b"\n"), 1):
            try:
                line = from_utf8(raw).removeprefix("\ufeff").rstrip("\r").replace("\t", " ")
                ensure(not _UNSAFE.search(line), "it holds a control character; save the file as UTF-8, with LF or CRLF")
                words = tuple(filter(None, line.split(" ")))
                if words and not words[0].startswith("#") and words not in seen:
                    seen.add(words)
                    self._read(words)
            except FormatError as error:
                raise FormatError(f"malformed trust: line {number}: {error}") from None

    @property
    def quorum(self) -> str:
        """The witness or group that must cosign, or ""."""
        return "" if self._quorum == "none" else self._quorum

    def witnessed(self, note: Note) -> bool:
        """Report whether the quorum has cosigned a checkpoint."""
        met: set[str] = set()
        for name, party in self._parties.items():
            if party.key.has_signed(note) if party.key else len(met.intersection(party.members)) >= party.needs:
                met.add(name)
        return self.quorum in met

    def _read(self, words: tuple[str, ...]) -> None:
        match words:
            case ("author" | "admin", key, *name):
                self._author(parse_id(key), name)
            case ("device", key, *rest):
                self.devices.add(parse_id(key))
                self._author(parse_id(key), [word for word in rest if "=" not in word])
            case ("revoked", key, *rest) if rest and len(rest) % 3 == 0:
                cutoffs = [parse_checkpoint(*rest[i : i + 3]) for i in range(0, len(rest), 3)]
                self.cutoffs.setdefault(parse_id(key), []).append(cutoffs)
            case ("emem", key):
                parse_id(key)
            case ("log", vkey) | ("log", vkey, _):
                self.logs.append(parse_vkey(vkey, LOG_KEY))
            case ("witness", party, vkey) | ("witness", party, vkey, _):
                self._witness(party, vkey)
            case ("group", party, threshold, *members) if members:
                self._group(party, threshold, members)
            case ("quorum", party):
                ensure(not self._quorum, "there is a quorum line already")
                ensure(party == "none" or party in self._parties, f"quorum {party!r:.100} is not defined above")
                self._quorum = party
            case _:
                raise FormatError(f"{words[0]!r:.100} with {len(words) - 1} words after it is not a trust line")

    def _author(self, key: bytes, name: list[str]) -> None:
        self.authors[key] = self.authors.get(key) or " ".join(name)

    def _witness(self, name: str, text: str) -> None:
        key = parse_vkey(text, LOG_KEY, WITNESS_KEY)._replace(type=WITNESS_KEY) if "+" in text else None
        public = key.key if key else parse_id(text)
        ensure(public not in self._witness_keys, f"witness {name!r:.100} has another witness's key")
        self._witness_keys.add(public)
        self._define(name, _Party(key))

    def _group(self, name: str, threshold: str, members: list[str]) -> None:
        for member in members:
            free = member in self._parties and member not in self._grouped
            ensure(free, f"member {member!r:.100} must be defined above, and be in one group only")
            self._grouped.add(member)
        named = {"any": 1, "all": len(members)}
        needs = int(threshold) if re.fullmatch("[0-9]{1,18}", threshold) else named.get(threshold, 0)
        ensure(1 <= needs <= len(members), f"threshold {threshold!r:.100} must be any, all, or 1 to {len(members)}")
        self._define(name, _Party(None, needs, tuple(members)))

    def _define(self, name: str, party: _Party) -> None:
        ensure(name != "none" and name not in self._parties, f"the name {name!r:.100} is taken")
        self._parties[name] = party
