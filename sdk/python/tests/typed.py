"""What mypy must accept and refuse in a user's program. It is checked and never run: an ignore that is not needed fails."""

from datetime import date
from decimal import Decimal
from typing import assert_type

from docket_sdk import Docket, Number, api


def accepted(docket: Docket) -> None:
    assert_type(docket.call("recall", subject="s", as_of=date.today())["facts"], list[api.Fact])
    assert_type(docket.call("info"), api.Info)
    assert_type(docket.claim("n", "s", "p", 1, confidence=Decimal("0.1"), evidence=("a",))["confidence"], int | Number)


def refused(docket: Docket) -> None:
    docket.call("recal")  # type: ignore[call-overload]
    docket.call("recall", subjct="s")  # type: ignore[call-overload]
    docket.call("evict", tokens="one")  # type: ignore[call-overload]
    docket.observe("-", selct="json:$")  # type: ignore[call-arg]
    docket.whoami()["trusts"]  # type: ignore[typeddict-item]
