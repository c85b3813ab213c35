import json

import pytest

from tests.support.scripted import ANALYSE, ASKS, CRASH, FAILURE, cause, record_of, writes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]


def test_a_draft_with_defects_goes_back_once_with_the_list(world, pair):
    pair.script("alpha", write=[writes(causes=[cause("F-404")]), writes()])

    world.okstra("run", FAILURE)

    assert ["F-404, which does not exist" in call.prompt for call in pair.calls("write")] == [False, True]


def test_every_numbered_item_of_the_brief_must_be_accounted_for(world, pair):
    brief = f"{FAILURE}\n\n## Expected Behavior\n- It works\n\n## Expected State\n- TIMEOUT=5\n"
    row = {"id": "eb-001", "state": "Addressed", "explanation": "By RC-1."}
    pair.script("alpha", write=[writes(), writes(endStateCoverage=[row])])

    record = record_of(world.json("run", "-", "--task-type", "error-analysis", stdin=brief))

    assert "also lists an Expected State" in pair.calls("analyse")[0].prompt
    assert [(row["id"], row["state"]) for row in record["endStateCoverage"]] == [("EB-001", "addressed")]
    assert [(row["expected"], row["result"]) for row in record["expectedState"]] == [("TIMEOUT=5", "unknown")]


def test_nobody_writes_in_a_failed_writers_place_and_resuming_pays_only_for_the_writer(world, pair):
    pair.script("alpha", write=[CRASH, CRASH, writes()])

    stopped = world.okstra("run", FAILURE, "--json", code=1)
    failed = json.loads(stopped.stdout)
    before = len(pair.calls())
    resumed = world.json("resume")

    assert (failed["outcome"], failed["record"]) == ("failed", None)
    assert "--replace report-writer=" in stopped.stderr
    assert [call.call for call in pair.calls()[before:]] == ["write"]
    assert record_of(resumed)["header"]["seq"] == 1


def test_the_leads_own_question_becomes_an_assumption(world, pair):
    pair.script("alpha", write=writes(questions=[{"statement": "Which currency?", "assumption": "Euros."}]))

    (question,) = record_of(world.json("run", FAILURE))["clarificationItems"]

    assert (question["origin"], question["assumption"], question["blocksApproval"]) == (
        "lead-directed",
        "Euros.",
        False,
    )


def test_follow_ups_become_stubs_once(world, pair):
    rows = [{"title": "Release holds", "reason": "They linger."}, {"title": "Fix it", "continuesTask": True}]
    pair.script("alpha", write=writes(followUps=rows))

    world.okstra("run", FAILURE, "--task-id", "t")
    world.okstra("report-finalize", "t")

    assert sorted(path.name for path in world.root.glob(".okstra/tasks/*/*/")) == ["release-holds", "t"]
    assert world.json("status", "release-holds")["next"] == "okstra next release-holds"
    assert world.json("status")["taskKey"] == "shop:general:t"


def test_picking_the_option_that_the_writer_assumed_takes_no_second_draft(world, pair, quickly):
    pair.script("alpha", write=ASKS)
    world.okstra(*ANALYSE, "--task-id", "t", code=3)
    world.okstra("answer", "t", "C-001", "1")

    assert world.json("resume")["outcome"] == "completed"
    assert len(pair.calls("write")) == 1
