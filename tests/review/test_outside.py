import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.reviews import both, reviewed
from tests.support.scripted import CRASH, REFUTE, finds, record_of, votes

pytestmark = pytest.mark.slow

BLOCK = (
    "File: cart.py\nLine: 2\nComment:\n" + "A gift card has no weight, so the sum fails.\n" * 20 + "Skip such items."
)
REPORT = f"## Summary\n\n==========\n{BLOCK}\n==========\n"
TRUE = {"quote": BLOCK, "title": "The sum fails", "severity": "critical", "path": "cart.py", "line": 2}
INVENTED = TRUE | {"quote": "The cart is never locked.", "title": "No lock"}


def extracts(*findings):
    return {"answer": {"findings": list(findings)}}


def sarif(*results, succeeded=True):
    run = {"tool": {"driver": {"name": "lint"}}, "invocations": [{"executionSuccessful": succeeded}]}
    return json.dumps({"runs": [run | {"results": list(results)}]})


@pytest.fixture
def given(world, reviewers):
    """The flags for a gated review of `feature` with a file of this text, in which the agents find nothing."""
    both(reviewers, analyse=finds())

    def flags(text, name="bot.txt"):
        (world.folder / name).write_text(text)
        return ["feature", "--fail-on", "high", "--findings", world.folder / name]

    return flags


def caveats(record):
    return " ".join(caveat["text"] for caveat in record["caveats"])


def titles(record):
    return [finding["title"] for finding in record["crossVerification"]["findings"]]


def test_real_sarif_is_judged_and_gives_no_support(world, reviewers):
    world.commit({"unused.py": "import os\nprint(nothing)\n"})
    ruff = [Path(sys.executable).with_name("ruff"), "check", "--isolated", "--no-cache", "--select=F401,F821"]
    sarif = subprocess.run([*ruff, "--output-format=sarif", "unused.py"], cwd=world.root, capture_output=True).stdout
    (world.folder / "ruff.sarif").write_bytes(sarif)
    both(reviewers, analyse=finds(), vote=votes(unused=REFUTE))

    findings = reviewed(world, "feature", "--findings", world.folder / "ruff.sarif")["crossVerification"]["findings"]

    assert [(each["standing"], each["evidence"][0]["path"], each["evidence"][0]["line"]) for each in findings] == [
        ("confirmed", "unused.py", 2),
        ("refuted", "unused.py", 1),
    ]
    assert {vote["worker"] for each in findings for vote in each["votes"]} == {"alpha", "beta"}
    assert [each["sources"][0]["rule"] for each in findings] == ["ruff/F821", "ruff/F401"]


def test_a_model_reads_other_text_and_the_voters_get_the_original_whole(world, reviewers, given):
    reviewers.script("alpha", extract=extracts(TRUE | {"quote": " ".join(BLOCK.split())}))

    record = reviewed(world, *given(REPORT), code=4)

    assert "Read 1 finding from bot.txt." in caveats(record)
    assert record["crossVerification"]["findings"][0]["severity"] == "critical"
    assert [BLOCK in call.prompt for call in reviewers.calls("vote")] == [True, True]
    world.okstra("run-audit")


def test_a_quote_that_is_not_in_the_text_is_named_and_not_judged(world, reviewers, given):
    reviewers.script("alpha", extract=extracts(TRUE | {"severity": "low"}, INVENTED))

    record = reviewed(world, *given(REPORT), code=5)

    assert (titles(record), record["finalVerdict"]["verdictToken"]) == (["The sum fails"], "inconclusive")
    assert "not in bot.txt: No lock" in caveats(record)
    assert "'No lock' is not in the report" in reviewers.calls("extract")[1].prompt


def test_a_retry_that_drops_findings_loses_none_in_silence(world, reviewers, given):
    reviewers.script("alpha", extract=[extracts(TRUE, INVENTED), extracts()])
    record = reviewed(world, *given(REPORT), code=4)
    assert titles(record) == ["The sum fails"] and "No lock" in caveats(record)


def test_text_in_which_nothing_was_read_never_passes(world, reviewers, given):
    reviewers.script("alpha", extract=extracts())
    assert "Read 0 findings from bot.txt." in caveats(reviewed(world, *given("Error: quota exceeded"), code=5))


def test_a_failed_reading_is_made_again_on_resume(world, reviewers, given):
    reviewers.script("alpha", extract=[CRASH, CRASH, extracts(TRUE)])
    reviewed(world, *given(REPORT), code=5)
    assert titles(record_of(world.json("resume", code=4))) == ["The sum fails"]
    assert len(reviewers.calls("analyse")) == 2


def test_long_text_is_read_in_parts_that_a_dry_run_counts(world, reviewers, given):
    reviewers.script("alpha", extract=extracts(TRUE))
    flags = given("All is well here.\n" * 3000 + REPORT)
    without, with_it = (world.json("review", *each, "--dry-run")["maxCalls"] for each in (["feature"], flags))
    assert titles(reviewed(world, *flags, code=4)) == ["The sum fails"]
    assert with_it - without == len(reviewers.calls("extract")) == 2


def test_empty_sarif_from_a_tool_that_succeeded_is_clean(world, reviewers, given):
    record = reviewed(world, *given(sarif()))
    assert (record["finalVerdict"]["verdictToken"], reviewers.calls("extract")) == ("clean", [])
    assert "Read 0 findings from bot.txt." in caveats(record)


def test_sarif_from_a_tool_that_failed_is_judged_and_never_clean(world, reviewers, given):
    both(reviewers, vote=votes(REFUTE))
    record = reviewed(world, *given(sarif({"ruleId": "E1"}, succeeded=False)), code=5)
    assert record["finalVerdict"]["verdictToken"] == "inconclusive"
    assert [each["standing"] for each in record["crossVerification"]["findings"]] == ["refuted"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (sarif(succeeded=False), "its tool failed"),
        (sarif({"suppressions": [{"kind": "inSource"}]}, succeeded=False), "its tool failed"),
        (sarif({"ruleId": "E1"})[:-9], "its JSON is broken"),
        ('{"runs": [3]}', "not valid SARIF"),
        (" \n", "holds no text"),
    ],
)
def test_a_file_that_cannot_give_a_result_is_refused_before_any_call(world, reviewers, given, text, problem):
    assert problem in world.okstra("review", *given(text), code=2).stderr
    assert not reviewers.calls()
