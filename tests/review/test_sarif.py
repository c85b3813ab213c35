import json
import os
from pathlib import Path

import jsonschema
import pytest

from tests.support.reviews import reviewed
from tests.support.scripted import REFUTE, finding, finds

pytestmark = pytest.mark.slow

DATA = Path(os.environ.get("OKSTRA_DATA", "")).absolute()  # read now: inside a world, the variable is gone


@pytest.fixture
def sarif(world, reviewers):
    world.commit({"dir ü/a b.py": "risky_call()\n"})
    odd = finding("See [this](http://x)", "low", [{"path": "dir ü/a b.py", "line": 1, "quote": "risky_call()"}])
    reviewers.script(
        "alpha", analyse=finds("Summing a weight of None crashes", odd, finding("Nowhere", evidence=[]), "False")
    )
    reviewers.script("beta", vote={"votes": {"False": REFUTE, "": {"verdict": "agree"}}})
    reviewed(world, "feature")
    return json.loads(world.okstra("report", "--format", "sarif").stdout)


def test_sarif_gives_each_standing_finding_a_place_and_a_fingerprint(sarif):
    results = sarif["runs"][0]["results"]

    assert [each["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for each in results] == [
        "cart.py",
        ".",
        "dir%20%C3%BC/a%20b.py",
    ]
    assert [each["level"] for each in results] == ["error", "error", "note"]
    assert len({each["partialFingerprints"]["primaryLocationLineHash"] for each in results}) == 3
    assert results[2]["message"]["text"].startswith(r"See \[this\](")


@pytest.mark.outside_data
def test_sarif_validates_against_the_oasis_schema(sarif):
    jsonschema.validate(sarif, json.loads((DATA / "sarif-schema-2.1.0.json").read_bytes()))
