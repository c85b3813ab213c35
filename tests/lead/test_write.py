import json

import pytest

from tests.support.scripted import CRASH, FAILURE, cause, record_of, writes

pytestmark = pytest.mark.slow

OPTIONS = [{"label": "Weigh nothing", "effect": "No shipping."}, {"label": "Weigh a gram"}]
ASKS = writes(questions=[{"statement": "What does a gift card weigh?", "findingId": "F-001", "options": OPTIONS}])
TAKES_IT_IN = writes(headline="Rewritten.") | {"when": "Weigh a gram"}


def test_a_draft_with_defects_goes_back_once_with_the_list(world, pair):
    pair.script("alpha", write=[writes(causes=[cause("F-404")]), writes()])

    world.okstra("run", FAILURE)

    assert ["F-404, which does not exist" in call.prompt for call in pair.calls("write")] == [False, True]


def test_every_numbered_item_of_the_brief_must_be_accounted_for(world, pair):
    brief = f"{FAILURE}\n\n## Expected Behavior\n- It works\n\n## Expected State\n- TIMEOUT=5\n"
    row = {"id": "eb-001", "state": "Addressed", "explanation": "By RC-1."}
    pair.script("alpha", write=[writes(), writes(endStateCoverage=[row])])

    record = record_of(world.json("run", "-", "--task-type", "error-analysis", stdin=brief))

    assert [(row["id"], row["state"]) for row in record["endStateCoverage"]] == [("EB-001", "addressed")]
    assert [(row["expected"], row["result"]) for row in record["expectedState"]] == [("TIMEOUT=5", "unknown")]


def test_nobody_writes_in_a_failed_writers_place_and_resuming_pays_only_for_the_writer(world, pair):
    pair.script("alpha", write=[CRASH, CRASH, writes()])

    failed = world.json("run", FAILURE, code=1)
    before = len(pair.calls())
    resumed = world.json("resume")

    assert (failed["outcome"], failed["record"]) == ("failed", None)
    assert [call.call for call in pair.calls()[before:]] == ["write"]
    assert record_of(resumed)["header"]["seq"] == 1


def test_a_question_publishes_waits_and_its_answer_feeds_a_rewrite(world, pair):
    pair.script("alpha", write=[ASKS, TAKES_IT_IN])

    waiting = world.json("run", FAILURE, "--task-id", "t", "--yes", code=3)
    assert waiting["next"] == world.json("next", code=3)["next"] == "okstra answer t"
    assert record_of(waiting)["clarificationItems"][0]["asking"] == "deferred-no-interactive-session"
    before = len(pair.calls())

    assert "okstra resume t" in world.okstra("answer", "t", "C-001", "2").stdout
    done = record_of(world.json("next"))

    assert [call.call for call in pair.calls()[before:]] == ["write"]
    assert (done["header"]["seq"], done["finalVerdict"]["headline"]) == (2, "Rewritten.")
    assert done["clarificationItems"][0]["answer"] | {"at": ""} == {
        "text": "2",
        "option": "2",
        "disposition": "select",
        "via": "command",
        "at": "",
    }
    assert record_of(waiting)["clarificationItems"][0]["state"] == "open"
    assert "already resolved" in world.okstra("answer", "t", "C-001", "1", code=2).stderr


def test_a_later_run_takes_in_a_file_of_answers_and_does_not_ask_again(world, pair):
    pair.script("alpha", write=ASKS)
    world.okstra("run", FAILURE, code=3)
    (world.folder / "r.json").write_text(json.dumps({"answers": [{"id": "C-001", "text": "Ask finance: 3 g"}]}))

    world.okstra("run", FAILURE, "--task-type", "error-analysis", "--clarification-response", world.folder / "r.json")

    assert "Ask finance: 3 g" in pair.calls("analyse")[-1].prompt
    assert len(pair.calls("write")) == 2


def test_a_file_with_one_bad_answer_changes_nothing(world, pair):
    pair.script("alpha", write=ASKS)
    world.okstra("run", FAILURE, code=3)
    replies = [{"id": "C-001", "option": "1"}, {"id": "C-007", "text": "yes"}]
    (world.folder / "r.json").write_text(json.dumps({"answers": replies}))

    assert "no question C-007" in world.okstra("answer", "--file", world.folder / "r.json", code=2).stderr
    assert [question["id"] for question in world.json("answer")["questions"]] == ["C-001"]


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


def test_siblings_in_a_group_learn_what_was_concluded(world, pair):
    world.okstra("run", FAILURE, "--task-key", "billing:first")

    sibling = world.json("run", FAILURE, "--task-key", "billing:second", "--dry-run")["prompt"]
    stranger = world.json("run", FAILURE, "--task-key", "search:third", "--dry-run")["prompt"]

    assert "first: error-analysis, completed: A weight is missing." in sibling
    assert "A weight is missing." not in stranger
