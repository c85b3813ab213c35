import asyncio
import json
from pathlib import Path

import pytest

from okstra.model.questions import UserReply
from okstra.planning.progress import StageState, stage_ledger
from okstra.planning.records import Plan
from okstra.planning.rules.stages import stage_keys
from okstra.run.briefs import BriefSource
from okstra.run.request import RunRequest
from okstra.run.session import Session
from okstra.run.start import start
from okstra.store.catalog import find_task
from okstra.store.project import project_at
from tests.support.planning import (
    FIRST_STEP,
    MENDING,
    REVISING,
    drafts,
    items_of,
    judges,
    objection,
    plan_it,
    plan_of,
    plan_votes,
    rewrites,
)
from tests.support.plans import BRIEF, draft, edited, requirement, stage, taking_in
from tests.support.scripted import CRASH, record_of

pytestmark = pytest.mark.slow

FOR_THE_USER = judges({FIRST_STEP: objection("b", "needs-user-input")})
SIX = draft(*(stage(number, steps=2) for number in range(1, 7)))


CHANGED = taking_in(edited(draft(), "stages.0.steps.0.instruction", "Use UTC."), "C-001")


class Typist:
    def __init__(self, *words):
        self.words, self.asked = list(words), []

    def ask(self, question):
        self.asked.append(question)
        return UserReply(id=question.id, text=self.words.pop(0))


def at_a_terminal(user):
    request = RunRequest(brief=BriefSource(BRIEF), task_type="implementation-planning", task_id="t")
    return asyncio.run(start(request, Session(user=user)))


def test_an_answer_at_the_terminal_is_written_in_and_verified_in_the_same_run(inside, planners):
    planners.script("alpha", write=[drafts(), drafts(CHANGED, REVISING)])
    planners.script("beta", vote=FOR_THE_USER)

    result = at_a_terminal(Typist("Dates are in UTC."))

    plan = result.record.deliverable(Plan)
    assert (result.exit_code, plan.gate) == (0, "passed")
    assert [rewrite.automatic for rewrite in plan.verification.rewrites] == [False]
    assert [item["title"] for item in plan_votes(planners)[-1].items] == ["Use UTC."]
    assert "Dates are in UTC." in plan_votes(planners)[-1].prompt


def test_an_objection_that_outlives_the_change_asked_for_is_put_again(inside, planners):
    planners.script("alpha", write=[drafts(), drafts(taking_in(draft(), "C-001"), REVISING)])
    planners.script("beta", vote=FOR_THE_USER)
    user = Typist("revise", "accept")

    plan = at_a_terminal(user).record.deliverable(Plan)

    assert [(question.id, question.origin) for question in user.asked] == [
        ("C-001", "P-Step-1.1"),
        ("C-002", "P-Step-1.1"),
    ]
    assert [entry.answer_id for entry in plan.supersession_ledger] == ["C-001", "C-002"]
    assert "There is no such function." in " ".join(inside.okstra("approve", "--yes").stdout.split())


def test_a_requested_change_blocks_approval_until_a_plan_takes_it_in(world, planners):
    planners.script("alpha", write=[drafts(), drafts(CHANGED, REVISING)])
    planners.script("beta", vote=FOR_THE_USER)
    first = plan_it(world, code=3)
    published = Path(first["record"]).read_bytes()
    assert "C-001" in world.okstra("approve", "--yes", code=2).stderr

    assert world.json("answer", "t", "C-001", "revise")["next"] == "okstra resume t"
    assert "the change that you asked for" in world.okstra("approve", "--yes", code=2).stderr
    before = len(planners.calls())
    second = world.json("next")

    assert [call.call for call in planners.calls()[before:]] == ["write", "vote", "vote"]
    assert (plan_of(second)["gate"], Path(first["record"]).read_bytes()) == ("passed", published)
    world.okstra("approve", "--yes")


def test_an_answer_given_later_does_not_have_an_earlier_rewrite_paid_for_again(world, planners):
    wanted = {"id": "PREP-001", "surface": "ui", "stages": [2], "status": "blocked", "request": "Which wording?"}
    first = edited(draft(), "preparations", [wanted])
    second = taking_in(edited(first, "stages.0.steps.0.instruction", "Use UTC."), "C-001")
    third = taking_in(edited(second, "preparations", []), "C-001", "PREP-001")
    planners.script("alpha", write=[drafts(first), drafts(second), drafts(third)])
    planners.script("beta", vote=judges(dict.fromkeys([FIRST_STEP, "UTC"], objection("b", "needs-user-input"))))
    plan_it(world, code=3)
    world.okstra("answer", "t", "C-001", "revise")
    world.okstra("resume", code=3)
    world.okstra("answer", "t", "C-002", "accept")
    world.okstra("answer", "t", "PREP-001", "No wording is needed.")
    before = len(planners.calls())

    plan = plan_of(world.json("resume"))

    assert [call.call for call in planners.calls()[before:]] == ["write"]
    assert [rewrite["answers"] for rewrite in plan["verification"]["rewrites"]] == [["C-001"], ["PREP-001"]]
    world.okstra("run-audit", "t")


def test_a_gap_and_an_unconfirmed_reading_are_asked_and_can_be_accepted_at_no_cost(world, planners):
    gap = requirement(1, id="R-003", status="gap", explanation="There is no clock.")
    planners.script("alpha", write=drafts(draft(requirementCoverage=[requirement(1), requirement(2), gap])))

    asked = record_of(plan_it(world, code=3, brief=f"{BRIEF}\n## Notes\nintent-check: Cards lapse at midnight.\n"))
    assert [question["kind"] for question in asked["clarificationItems"]] == ["hypothesis", "plan-gap"]
    world.okstra("answer", "t", "C-002", "accept")
    assert "C-001" in world.okstra("approve", "--yes", code=2).stderr
    world.okstra("answer", "t", "C-001", "confirm")
    before = len(planners.calls())

    assert world.json("resume")["next"] == "okstra approve t"
    assert len(planners.calls()) == before
    assert "R-003, gap" in world.okstra("approve", "--yes").stdout


def test_an_answer_to_one_stage_of_six_is_verified_there_and_carried_elsewhere(world, planners):
    wanted = {"id": "PREP-001", "surface": "ui", "stages": [4], "status": "blocked", "request": "Which wording?"}
    planners.script("alpha", write=drafts(edited(SIX, "preparations", [wanted])))
    first = plan_it(world)
    [request] = world.root.rglob("design-prep-requests/PREP-001.md")
    assert "Which wording?" in request.read_text()

    world.okstra("answer", "t", "PREP-001", "Say: card lapsed")
    scope = world.okstra("incremental-scope", "--prev-data", first["record"], "--answered-clarifications", "PREP-001")
    assert json.loads(scope.stdout)["reverify_stages"] == [4]
    ready = edited(SIX, "preparations", [wanted | {"status": "ready", "detail": "Card lapsed."}])
    planners.script(
        "alpha", write=drafts(taking_in(edited(ready, "stages.3.steps.0.instruction", "Say it."), "PREP-001"))
    )
    second = world.json("revise", "t")

    items = items_of(second)
    assert plan_of(second)["incrementalScope"]["mode"] == "incremental"
    assert len(plan_votes(planners)[-1].items) * 3 <= len(items)
    assert (items["P-Step-1.1"]["carriedForwardFromSeq"], items["P-Step-4.1"]["carriedForwardFromSeq"]) == (1, None)
    assert len(planners.calls("analyse")) == 2
    assert not request.exists()


def test_what_the_user_or_the_lead_let_stand_is_not_paid_for_again_by_the_next_plan(world, planners):
    ruling = {"id": "P-Step-1.1", "itemStands": True, "reason": "It runs."}
    planners.script("alpha", write=drafts(SIX), settle={"answer": {"rulings": [ruling]}})
    planners.script("beta", vote=judges({FIRST_STEP: objection("b"), "function 1 of part 2": objection("b")}))
    plan_it(world, code=3)
    world.okstra("answer", "t", "C-001", "accept")
    planners.script("alpha", write=drafts(taking_in(edited(SIX, "stages.3.steps.0.instruction", "Drop it."), "C-002")))

    again = world.json("revise", "t", "Stage 4 needs another step")

    assert (len(rewrites(planners)), len(planners.calls("settle"))) == (1, 1)
    assert plan_of(again)["incrementalScope"]["reverify_stages"] == [4]
    assert again["next"] == "okstra approve t"


def test_a_new_commit_means_a_full_check(world, planners):
    plan_it(world)
    world.commit({"new.py": ""})
    planners.script("alpha", write=drafts(taking_in(draft(), "C-001")))

    result = world.json("revise", "In stage 2")

    assert plan_of(result)["incrementalScope"]["mode"] == "full"
    assert len(plan_votes(planners)[-1].items) == len(items_of(result))


def test_revising_keeps_a_finished_stage_and_sets_objections_to_it_aside(world, planners):
    plan_it(world)
    world.okstra("approve", "--yes")
    stage_ledger(find_task(project_at(world.root), "t")).append(
        StageState(number=1, settled_at="commit", key=stage_keys(draft().stages)[1])
    )
    planners.script("alpha", write=drafts(taking_in(edited(draft(), "stages.1.rollback", "Drop it."), "C-001")))
    planners.script("beta", vote=judges({FIRST_STEP: objection()}))

    world.commit({"part1.py": ""})

    result = world.json("revise", "t", "Roll back faster")

    assert "Stage 1 has been carried out" in planners.calls("write")[-1].prompt
    assert (plan_of(result)["finishedStages"], items_of(result)["P-Step-1.1"]["effect"]) == ([1], "set-aside")
    assert "not approved" in world.okstra("plan-validate", result["record"], code=1).stdout


def test_an_answer_is_taken_in_although_resuming_removes_its_question(world, planners):
    planners.script("alpha", write=[drafts(), CRASH])
    planners.script("beta", vote=judges({FIRST_STEP: objection()}))
    plan_it(world, code=3)
    world.okstra("answer", "t", "C-001", "Dates are in UTC.")
    mended = edited(draft(), "stages.0.steps.0.instruction", "Write the right function.")
    planners.script("alpha", write=[drafts(mended, MENDING), drafts(CHANGED, REVISING)])

    plan = plan_of(world.json("resume"))

    assert [rewrite["answers"] for rewrite in plan["verification"]["rewrites"]] == [[], ["C-001"]]
    assert (plan["gate"], plan["stages"][0]["steps"][0]["instruction"]) == ("passed", "Use UTC.")
