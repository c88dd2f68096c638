"""Which claims stand."""

from .api import Claim, ClaimView


def stands(claim: Claim) -> bool:
    """Report whether a claim holds now and nothing has withdrawn it. It may be disputed."""
    return claim["state"] in ("selected", "compatible", "disputed")


def standing(view: ClaimView) -> list[Claim]:
    """Return a view's beliefs and its disputed claims, each once."""
    disputed = [claim for conflict in view["conflicts"] for claim in conflict["candidates"] if claim["state"] == "disputed"]
    return list({claim["token"]: claim for claim in (*view["selected"], *view.get("compatible", []), *disputed)}.values())
