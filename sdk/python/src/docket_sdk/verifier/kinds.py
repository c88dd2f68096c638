"""The kinds that this verifier understands. Any other is undecided."""

import re
from decimal import Decimal
from typing import NamedTuple

from .cbor import array, of, optional, struct
from .encoding import MAX_TIME, MIN_TIME
from .record import Record, is_time, is_value


class Kind(NamedTuple):
    fields: tuple[str, ...] = ()
    """The questions that the body field of the same name answers."""
    asked: tuple[str, ...] = ()
    """The questions that only Docket itself can answer."""
    derived: bool = False
    """It counts only if it is recomputed, which this verifier never does."""
    validity: tuple[int, int] | None = None
    """The first and the last microsecond at which a claim holds."""


_KINDS = {
    "fact": Kind(("unit", "source", "select", "checkpoint"), ("scene",)),
    "absence": Kind(("source", "select", "reason"), ("scene",)),
    "derivation": Kind(("unit", "expr", "checkpoint"), derived=True),
    "bundle": Kind(("purpose", "unit"), ("period",), derived=True),
    "state": Kind(derived=True),
    **dict.fromkeys(("step", "run-gap"), Kind(asked=("tool", "input"))),
    **dict.fromkeys(("tempo", "eviction", "key", "sealed", "gap", "refusal"), Kind()),
}


def kind_of(record: Record) -> Kind | None:
    if record.v != 1:
        return None
    if record.kind == "claim":
        return _claim(record)
    kind = _KINDS.get(record.kind)
    if kind and record.inputs and record.method in ("pixel@1", "earth@1"):  # these have a computation
        return kind._replace(derived=True)
    return kind


_FRACTION = re.compile(r"[0-9]+(\.[0-9]+)?(e-[0-9]{1,3})?")
_text, _refs = optional(of(str)), optional(array(of(str)))
_claim_body = struct(
    namespace=lambda item: type(item) is str and len(item.encode()) <= 512,
    context=optional(lambda item: type(item) is dict and "" not in item and all(map(is_value, item.values()))),
    valid_from=optional(is_time),
    valid_until=optional(is_time),
    confidence=optional(lambda item: type(item) is str and _FRACTION.fullmatch(item) and Decimal(item) <= 1),
    provenance=optional(lambda item: is_value(item) and item.startswith("{")),
    **dict.fromkeys(("kind", "rule", "derivation"), _text),
    **dict.fromkeys(("evidence", "from"), _refs),
    **{"import": optional(struct(op=of(str), name=_text, time=is_time, line=of(str)))},
)


def _claim(record: Record) -> Kind | None:
    """Understand a claim only if it keeps the rules of docs/reference/format-claims.md."""
    if record.method != "claims@1" or not record.value or record.inputs or not _claim_body(record.body):
        return None
    if any(not part or "\0" in part for part in (record.text("namespace"), record.subject, record.property)):
        return None
    start, end = record.body.get("valid_from", MIN_TIME), record.body.get("valid_until", MAX_TIME + 1)
    return Kind(("namespace",), validity=(start, end - 1)) if start <= end else None
