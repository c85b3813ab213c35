"""`okstra next`."""

import asyncio
import json

import pytest

from okstra.run.request import RunRequest
from okstra.run.session import Session
from okstra.tasks.advance import advance
from tests.support.building import approve_plan
from tests.support.phases import WORDS, point
from tests.support.planning import FIRST_STEP, drafts, judges, objection, plan_it
from tests.support.scripted import ANALYSE, ASKS, CRASH, FAILURE, record_of, writes
from tests.support.world import World

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quickly")]

QUESTION = "how is shipping priced?"
EXPLAINS = {"answer": WORDS | {"answer": [point("F-001")]}, "when": "`unanswered`"}


def ask_aside(world):
    return world.json("run", QUESTION, "--task-key", "t", "--task-type", "question")


def test_a_side_track_or_a_run_without_a_writer_leaves_the_brief_and_the_route(world, pair):
    pair.script("alpha", write=[EXPLAINS, writes()])
    world.okstra(*ANALYSE, "--task-id", "t")

    assert ask_aside(world)["next"] == "okstra next t"
    assert QUESTION in pair.calls("analyse")[-1].prompt
    quick = ("run", "--task-key", "t", "--task-type", "error-analysis", "--quick")
    world.okstra(*quick, "--max-calls", "1", code=3)
    assert world.json(*quick)["next"] == "okstra next t"
    assert world.json("next", "--quick")["next"] == "okstra next t"
    world.okstra(*quick, "the receipt crashes")

    status = world.json("status")
    assert (status["title"], status["nextRecommendedPhase"]) == (FAILURE, "implementation-option-selection")
    assert FAILURE in world.json("run", "--task-key", "t", "--dry-run")["prompt"]


def test_a_side_track_does_not_use_up_an_answer_that_the_plan_waits_for(world, pair):
    pair.script("alpha", write=[EXPLAINS, drafts()])
    pair.script("beta", vote=judges({FIRST_STEP: objection("b", "needs-user-input")}))
    plan_it(world, code=3)
    world.okstra("answer", "t", "C-001", "Use UTC")
    ask_aside(world)

    assert "C-001: Use UTC" in world.okstra("approve", code=2).stdout


def test_a_side_track_leaves_the_brief_of_a_task_with_no_next_phase(world, pair):
    world.okstra("run", FAILURE, "--task-id", "t", "--quick")

    world.okstra("run", QUESTION, "--task-key", "t", "--task-type", "question", "--quick")

    assert world.json("status")["title"] == FAILURE


@pytest.mark.parametrize(("steps", "code"), [([CRASH, CRASH, writes()], 1), (ASKS, 3)])
def test_next_still_continues_the_run_that_stopped_before_a_side_track(world, pair, steps, code):
    pair.script("alpha", write=[EXPLAINS, *steps])
    world.okstra(*ANALYSE, "--task-id", "t", code=code)
    if code == 3:
        world.okstra("answer", "t", "C-001", "2")
    ask_aside(world)
    world.okstra("run", "--task-key", "t", "--task-type", "requirements-discovery", "--quick")
    paid = len(pair.calls())

    world.okstra("next")

    assert [call.call for call in pair.calls()[paid:]] == ["write"]


def test_a_quick_run_of_a_phase_does_not_stand_in_for_the_run_that_waits(world, pair):
    pair.script("alpha", write=ASKS)
    world.okstra(*ANALYSE, "--task-id", "t", code=3)
    world.okstra("run", "--task-key", "t", "--task-type", "error-analysis", "--quick")
    world.okstra("answer", "t", "C-001", "2")
    paid = len(pair.calls())

    assert record_of(world.json("next", "--until", "error-analysis"))["errorAnalysis"]
    assert [call.call for call in pair.calls()[paid:]] == ["write"]


@pytest.mark.parametrize("detour", [["--task-type", "question"], ["--task-type", "error-analysis", "--quick"]])
def test_a_detour_that_stopped_holds_nothing_up_and_takes_nothing_back(world, pair, detour):
    pair.script("alpha", write=[EXPLAINS, drafts()])
    plan_it(world)
    world.okstra("run", "--task-key", "t", *detour, "--max-calls", "1", code=3)
    assert world.json("status")["awaitingApproval"]
    world.okstra("approve", "t", "--yes")

    assert "--no-sandbox" in world.okstra("next", code=2).stderr  # it has come to the executor

    assert world.json("resume", "--max-calls", "20")["next"] == "okstra next t"
    status = world.json("status")
    assert (status["awaitingApproval"], status["nextRecommendedPhase"]) == (False, "implementation")
    world.okstra("run-audit", "t")


def test_next_continues_a_quick_run_when_the_task_has_nothing_else(world, pair):
    world.okstra(*ANALYSE, "--quick", "--max-calls", "1", code=3)

    assert record_of(world.json("next", "--max-calls", "20"))["header"]["seq"] == 1


def test_next_says_which_flags_an_unfinished_run_keeps_and_never_runs_past_its_goal(world, pair):
    paused = world.okstra(*ANALYSE, "--max-calls", 1, code=3)
    assert (paused.stdout + paused.stderr).count("cap of 1 call") == 1
    assert "higher cap" in paused.stdout

    assert "settings that it began with" in world.okstra("next", "--max-calls", 9, "--directive", "Be brief.").stdout

    paid = pair.calls()
    assert "does not lie ahead" in world.okstra("next", "--until", "error-analysis", code=2).stderr
    assert pair.calls() == paid


def test_a_task_keeps_the_workers_that_it_was_given_until_others_are_named(world, pair):
    def roster(*args):
        workers = world.json(*args, "--task-type", "error-analysis", "--dry-run")["roster"]
        return {worker["id"]: worker["provider"] for worker in workers if worker["id"] != "lead"}

    going_on = ("run", "--task-key", "t")
    world.okstra("run", FAILURE, "--task-id", "t", "--workers", "alpha", "--quick", code=5)
    world.okstra(*going_on, "--workers", "beta,beta", "--quick")
    world.okstra(*going_on, "--task-type", "question", "--workers", "alpha", code=5)

    assert roster(*going_on) == {"beta": "beta", "beta-2": "beta", "report-writer": "beta"}
    assert list(roster(*going_on, QUESTION)) == ["beta", "beta-2", "report-writer"]
    assert list(roster(*going_on, "--workers", "alpha")) == ["alpha"]
    assert list(roster("run", FAILURE, "--task-id", "t")) == ["alpha", "beta", "report-writer"]
    world.configure('workers = "beta,alpha"')
    assert list(roster(*going_on)) == ["beta", "alpha"]


def test_a_chain_stops_at_the_approval_and_still_points_to_the_plan(world, pair):
    pair.script("alpha", write=[CRASH, CRASH, drafts()])
    plan_it(world, code=1)

    result = world.json("next", "--until", "final-verification", code=3)

    assert (result["outcome"], result["next"]) == ("waiting", "okstra approve t")
    assert record_of(result)["finalVerdict"]["awaitingApproval"]


def test_between_two_phases_of_a_chain_the_task_is_still_running(world, team):
    approve_plan(world, team)
    seen = []

    def look(_):
        seen.append(json.loads(World.okstra(world, "status", "--json").stdout))  # from a process of its own

    asyncio.run(advance(RunRequest(root=world.root), Session(), until="final-verification", between=look))

    assert [(each["state"], each["next"]) for each in seen] == [("running", "okstra status t")]
    assert world.json("status")["state"] == "ready for release handoff"
