import base64
import json
import re
from datetime import datetime
from pathlib import Path

import pytest

from docket_sdk import FormatError, format_value, parse_value, verify
from docket_sdk.verifier.encoding import parse_when
from docket_sdk.verifier.record import parse_token

VECTORS = Path(__file__).parents[3] / "test" / "vectors" / "testdata"
CHECKS = {f"{file.stem}: {c['name']}": c for file in sorted(VECTORS.glob("checks/*.json")) for c in json.loads(file.read_bytes())}
GENUINE = CHECKS["verdict: required rungs that pass"]


def check(vector, **more):
    question = dict(vector["question"])
    if "value" in question:
        question["value"] = parse_value(question["value"])
    options = {"trust": vector["trust"], "require": vector.get("require", ()), "now": vector["now"]} | question | more
    return verify(base64.b64decode(vector["proof"]), **options)


@pytest.mark.parametrize("vector", CHECKS.values(), ids=CHECKS)
def test_check(vector):
    expect = vector["expect"]
    if "error" in expect:
        with pytest.raises(FormatError, match=f"^malformed {expect['error']}"):
            check(vector)
        return
    report = check(vector)
    results = [
        {"token": result["token"], "verdict": result["verdict"], "rungs": {r["rung"]: r["status"] for r in result["rungs"]}}
        | ({"value": format_value(result["value"])} if "value" in result else {})
        | ({"outcome": result["outcome"]} if "outcome" in result else {})
        for result in report["results"]
    ]
    assert (report["verdict"], results) == (expect["verdict"], expect.get("results", []))


READERS = {
    "tokens": lambda text: str(parse_token(text)),
    "values": lambda text: format_value(parse_value(text)),
    "times": lambda text: " ".join(map(str, parse_when(text))),
}


@pytest.mark.parametrize("group", READERS)
def test_texts(group):
    for vector in json.loads((VECTORS / "texts.json").read_bytes())[group]:
        if "means" in vector:
            assert READERS[group](vector["text"]) == vector["means"]
        else:
            with pytest.raises(FormatError):
                READERS[group](vector["text"])


@pytest.mark.parametrize(
    "mistake",
    [{"require": ["sorce"]}, {"at": ""}, {"at": datetime(2026, 3, 1)}, {"token": ""}, {"max_age_seconds": 0}, {"value": 1e999}],
)
def test_a_mistake_in_the_question_is_an_error(mistake):
    with pytest.raises(FormatError):
        check(GENUINE, **mistake)


def test_a_device_is_never_accepted_even_with_an_author_line():
    devices = "".join(f"\ndevice {key}" for key in re.findall(r"^author (\S+)", GENUINE["trust"], re.MULTILINE))
    assert check(GENUINE, trust=GENUINE["trust"] + devices, require=())["verdict"] == "undecided"
