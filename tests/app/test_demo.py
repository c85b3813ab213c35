from pathlib import Path

import pytest

from tests.support.scripted import record_of

pytestmark = pytest.mark.slow


def test_the_bug_demo_shows_each_fate_of_a_finding_and_says_that_it_is_scripted(world):
    result = world.json("demo", "--dir", "d", env={"OKSTRA_WORKERS": "claude,codex"})

    record = record_of(result)
    findings = record["crossVerification"]["findings"]
    assert [each["standing"] for each in findings] == ["confirmed", "confirmed", "disputed", "refuted", "refuted"]
    assert {place["status"] for each in findings for place in each["evidence"]} >= {"verified", "missing"}
    assert record["errorAnalysis"]["reproduction"] == "reproduced"
    assert "the agents are scripted" in Path(result["html"]).read_text()
    assert not list(world.okstra_home.iterdir())


def test_a_demo_overwrites_nothing(world):
    world.write({"d/project/mine": "keep"})

    assert "exists already" in world.okstra("demo", "--dir", "d", code=2).stderr
