"""Claims in an outside retrieval index, which finds them and is never believed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from .api import Claim, Conflict
from .claims import standing, stands
from .client import Docket
from .values import format_value


class Index(Protocol):
    """What a retrieval index must do. An id is Docket's; a key is the index's own name for an entry, and may be the id."""

    def entries(self, namespace: str) -> dict[str, str]:
        """Return the id under each key of the namespace."""

    def add(self, namespace: str, id: str, text: str) -> None: ...

    def delete(self, namespace: str, key: str) -> None: ...

    def search(self, namespace: str, query: str, limit: int) -> Iterable[str]:
        """Return ids, the best first."""


@dataclass
class Synced:
    """What a sync did, by id. The next sync tries again what failed."""

    created: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    failed: dict[str, Exception] = field(default_factory=dict)


@dataclass
class Hits:
    """The hits of a search, as they stand in the ledger now."""

    claims: list[Claim]
    """Those that stand, the best first. Their `state` may be "disputed"."""
    conflicts: list[Conflict]
    """Those that were hit, and all on the keys of the claims that were, even if the index has not heard of them."""
    withdrawn: list[Claim]
    """Those that were retracted, banned or rejected, or do not hold now."""
    missing: list[str]
    """The ids that name nothing, or no longer do."""


class Projection:
    """Keeps the standing claims and the conflicts of one namespace in an index."""

    def __init__(self, docket: Docket, index: Index, namespace: str) -> None:
        if not namespace:
            raise ValueError("a projection needs a namespace")
        self._docket, self._index, self._namespace = docket, index, namespace

    def sync(self) -> Synced:
        """Bring the index up to date. An id fixes its text, so no entry is ever rewritten."""
        view = self._docket.view(self._namespace)
        wanted = {claim["token"]: _text(claim) for claim in standing(view)}
        for conflict in view["conflicts"]:
            wanted[conflict["id"]] = "conflict: " + " versus ".join(sorted(map(_text, conflict["candidates"])))
        synced = Synced()
        for key, id in self._index.entries(self._namespace).items():
            if wanted.pop(id, None) is not None:
                synced.unchanged.append(id)
                continue
            try:
                self._index.delete(self._namespace, key)
                synced.deleted.append(id)
            except Exception as error:
                synced.failed[id] = error
        for id, text in wanted.items():
            try:
                self._index.add(self._namespace, id, text)
                synced.created.append(id)
            except Exception as error:
                synced.failed[id] = error
        return synced

    def search(self, query: str, limit: int = 10) -> Hits:
        """Ask the index for ids, and the ledger for all else. Nothing of another namespace is returned."""
        ids = list(dict.fromkeys(self._index.search(self._namespace, query, limit)))
        found = self._docket.call("claim/hydrate", ids=ids)
        claims = [claim for claim in found["claims"] if self._owns(claim)]
        return Hits(
            claims=[claim for claim in claims if stands(claim)],
            conflicts=[conflict for conflict in found["conflicts"] if any(map(self._owns, conflict["candidates"]))],
            withdrawn=[claim for claim in claims if not stands(claim)],
            missing=found.get("missing", []),
        )

    def _owns(self, claim: Claim) -> bool:
        return claim["namespace"] == self._namespace


def _text(claim: Claim) -> str:
    value = claim["value"]
    text = f"{claim['subject']} {claim['predicate']} {value if isinstance(value, str) else format_value(value)}"
    return f"{text} when {format_value(claim['context'])}" if "context" in claim else text
