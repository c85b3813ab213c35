from pathlib import Path

import pytest

from okstra.planning.phase import PHASE
from okstra.run.published import read_record
from tests.support.planning import (
    FIRST_STEP,
    MENDING,
    drafts,
    items_of,
    judges,
    objection,
    on_plans,
    plan_it,
    plan_of,
    plan_votes,
    rewrites,
)
from tests.support.plans import BRIEF, draft, edited, requirement, stage
from tests.support.scripted import AGREE, CRASH, THE_SUM, record_of

pytestmark = pytest.mark.slow

MENDED = edited(draft(), "stages.0.steps.0.instruction", "Write the right function.")
UNVERIFIABLE = {"verdict": "UNVERIFIABLE"}


def test_a_sound_plan_passes_and_is_published_unapproved(world, planners):
    result = plan_it(world)

    assert (plan_of(result)["gate"], result["next"]) == ("passed", "okstra approve t")
    assert plan_of(result)["stages"][1]["dependsOn"] == [1]
    first, second = plan_votes(planners)
    assert first.prompt == second.prompt
    assert [item["id"] for item in first.items] == list(items_of(result))


def test_a_defective_draft_goes_back_once_and_is_never_voted_on(world, planners):
    invented = edited(draft(), "stages.0.steps.0.files.0", {"path": "invented.py", "action": "modify"})
    planners.script("alpha", write=[drafts(edited(draft(), "stages.0.dependsOn", [2])), drafts(invented)])

    failed = world.okstra("run", "-", "--task-type", "implementation-planning", stdin=BRIEF, code=1)

    assert "cycle: stage 1 depends on 2" in planners.calls("write")[1].prompt
    assert "invented.py" in failed.stdout + failed.stderr
    assert plan_votes(planners) == []


def test_the_rewrite_mends_an_item_and_only_that_is_voted_on_again(world, planners):
    planners.script("alpha", write=[drafts(), drafts(MENDED, MENDING)])
    planners.script("beta", vote=judges({FIRST_STEP: objection()}))

    plan = plan_of(plan_it(world))

    assert (plan["gate"], plan["verification"]["stopReason"]) == ("passed", "all-resolved")
    again = plan_votes(planners, "beta")[1]
    assert [item["id"] for item in again.items] == ["P-Step-1.1"]
    assert len(plan_votes(planners, "alpha")) == 1
    assert "There is no such function." in again.prompt
    assert "beta" not in again.prompt + rewrites(planners)[0].prompt
    assert [item["title"] for item in plan["verification"]["rewrites"][0]["before"]] == [FIRST_STEP]


def test_a_rewrite_that_touches_other_items_is_named_and_the_draft_stands(world, planners):
    planners.script("alpha", write=[drafts(), drafts(edited(MENDED, "stages.1.rollback", "Pray."), MENDING)])
    planners.script("beta", vote=judges({FIRST_STEP: objection("b")}))

    result = plan_it(world, code=3)

    plan = plan_of(result)
    assert "changed or added P-Rb-2" in plan["verification"]["rewrites"][0]["failure"]
    assert (plan["gate"], plan["stages"][1]["rollback"]) == ("blocked-by-disagreement", "Revert the commit.")
    assert planners.calls("settle") == []


def test_a_rewrite_can_lose_neither_a_requirement_nor_a_question(world, planners):
    rows = [requirement(1), requirement(2), requirement(2, id="R-003", statement="Old cards work.")]
    question = {"statement": "Which clock?", "findingId": "F-001"}
    covered = draft(requirementCoverage=[*rows[:2], rows[2] | {"statement": "Cards of any age work."}])
    first = draft(requirementCoverage=rows, questions=[question])
    planners.script("alpha", write=[drafts(first), drafts(), drafts(covered)])
    planners.script("beta", vote=judges({"Old cards": objection("f")}))

    result = plan_it(world, code=3)

    assert "The rewrite drops R-003" in planners.calls("write")[-1].prompt
    assert plan_of(result)["gate"] == "passed"
    assert [each["statement"] for each in record_of(result)["clarificationItems"]] == ["Which clock?"]


def test_the_rewrite_happens_once_even_if_a_resumed_call_now_objects_to_more(world, planners):
    planners.script("alpha", write=[drafts(), drafts(MENDED, MENDING)], vote=judges({FIRST_STEP: objection()}))
    planners.script("beta", vote=on_plans(CRASH))
    plan_it(world, code=3)

    planners.script("beta", vote=judges({"python3 part1": objection()}))
    result = world.json("resume", code=3)

    assert len(rewrites(planners)) == 1
    assert plan_of(result)["stages"][0]["steps"][0]["instruction"] == "Write the right function."
    assert [question["origin"] for question in record_of(result)["clarificationItems"]] == ["P-Val-1.1"]
    assert [question["origin"] for question in world.json("answer", "t")["questions"]] == ["P-Val-1.1"]


def test_a_new_draft_on_resuming_gets_no_second_rewrite(world, planners):
    another = edited(draft(), "stages.1.rollback", "Drop it.")
    planners.script("alpha", write=[drafts(), drafts(MENDED, MENDING)], vote=judges({FIRST_STEP: objection()}))
    planners.script("beta", analyse=CRASH)
    plan_it(world, code=5)

    planners.script("alpha", write=drafts(another))
    planners.script("beta", analyse={"answer": {"findings": [], "unknowns": ["Which clock?"]}})
    result = world.json("resume", code=3)

    assert len(rewrites(planners)) == 1
    assert "rewrite-spent" in [caveat["kind"] for caveat in record_of(result)["caveats"]]


def test_only_a_worker_that_verified_nothing_is_corrected_and_both_attempts_are_kept(world, planners):
    corrected = {"votes": {"": {"verdict": "AGREE"}}, "when": "called every item UNVERIFIABLE"}
    planners.script("beta", vote=[corrected, *judges(otherwise=UNVERIFIABLE)])

    votes = items_of(plan_it(world))["P-Val-1.1"]["votes"]

    assert [(vote["worker"], vote["verdict"]) for vote in votes] == [
        ("alpha", "AGREE"),
        ("beta", "UNVERIFIABLE"),
        ("beta", "AGREE"),
    ]


def test_the_critic_votes_on_the_ties_alone(world, planners):
    planners.script("beta", vote=judges({FIRST_STEP: objection()}))
    planners.add("gamma", critic={"answer": {"findings": []}})

    result = plan_it(world, "--workers", "alpha,beta,report-writer", "--critic", "gamma")

    [casting] = plan_votes(planners, "critic")
    assert [item["id"] for item in casting.items] == ["P-Step-1.1"]
    assert (plan_of(result)["gate"], rewrites(planners)) == ("passed-with-dissent", [])


@pytest.mark.parametrize(("quote", "code", "effect"), [(THE_SUM["quote"], 0, "overruled"), ("made_up(x)", 3, "blocks")])
def test_after_the_rewrite_the_lead_may_overrule_judgement_on_true_evidence(world, planners, quote, code, effect):
    ruling = {"itemStands": True, "reason": "It runs.", "evidence": [THE_SUM | {"quote": quote}]}
    rulings = [ruling | {"id": name} for name in ("P-Step-1.1", "P-Step-2.1")]
    planners.script("alpha", settle={"answer": {"rulings": rulings}})
    planners.script("beta", vote=judges({FIRST_STEP: objection("b"), "of part 2": objection("a")}))

    result = plan_it(world, code=code)

    items = items_of(result)
    assert [item["id"] for item in planners.calls("settle")[0].items] == ["P-Step-1.1"]
    assert (items["P-Step-1.1"]["effect"], items["P-Step-1.1"]["tally"]) == (effect, "tie")
    assert (items["P-Step-2.1"]["effect"], items["P-Step-2.1"]["leadDecision"]) == ("deferred", None)
    assert plan_of(result)["verification"]["stopReason"] == "no-progress"
    told = PHASE.handed_on(read_record(Path(result["record"])))["objections"]
    assert ("The lead overruled that: It runs." in told["P-Step-1.1"]) == (effect == "overruled")


def test_a_round_without_a_vote_aborts_and_no_answer_gets_past_that(world, planners):
    for name in ("alpha", "beta"):
        planners.script(name, vote=on_plans(CRASH))

    result = plan_it(world, code=3)
    [question] = record_of(result)["clarificationItems"]
    assert plan_of(result)["gate"] == "aborted-non-result"
    assert "alpha" in question["statement"] and "beta" in question["statement"]

    world.okstra("answer", "t", "C-001", "go on", "--disposition", "accept-risk")
    assert "aborted-non-result" in world.okstra("approve", "--yes", code=2).stderr
    world.okstra("resume", code=3)

    for name in ("alpha", "beta"):
        planners.script(name, vote=judges())
    assert world.json("resume")["next"] == "okstra approve t"
    assert len(planners.calls("write")) == 1


def test_votes_that_a_safety_filter_refused_lead_to_another_model(world, planners):
    for name in ("alpha", "beta"):
        planners.script(name, vote=on_plans({"exit": 1, "stderr": "rejected by the content policy"}))

    [question] = record_of(plan_it(world, code=3))["clarificationItems"]

    advice = "okstra resume t --replace alpha=PROVIDER:MODEL --replace beta=PROVIDER:MODEL"
    assert advice in question["detail"] and advice in world.okstra("approve", "--yes", code=2).stderr


def test_voters_who_judge_nothing_lead_to_a_new_plan_and_not_to_resuming(world, planners):
    for name in ("alpha", "beta"):
        planners.script(name, vote=judges(otherwise=UNVERIFIABLE))
    assert plan_of(plan_it(world, code=3))["gate"] == "aborted-non-result"
    command = world.okstra("approve", "--yes", code=2).stderr.rpartition(": okstra ")[2]

    planners.script("beta", vote=judges())

    assert world.json(*command.split())["next"] == "okstra approve t"


def test_a_vote_that_could_not_have_made_a_tie_is_missed_without_blocking(world, planners):
    planners.add("gamma", vote=on_plans({"votes": {"python3": AGREE}}))

    assert plan_of(plan_it(world))["gate"] == "passed-with-dissent"
    assert "A vote was lost on P-Opt-1" in world.okstra("approve", "--yes").stdout


def test_a_small_plan_is_advised_on_and_not_rewritten(world, planners):
    planners.script("alpha", write=drafts(draft(stage(1))), vote=judges({FIRST_STEP: objection("c")}))
    planners.script("beta", vote=judges({FIRST_STEP: objection("c")}))

    plan = plan_of(plan_it(world))

    assert (plan["gating"], plan["gate"], rewrites(planners)) == (False, "passed-with-dissent", [])


def test_without_verification_nobody_votes_and_every_view_says_so(world, planners):
    result = plan_it(world, "--no-plan-verification")

    assert (plan_of(result)["gate"], plan_votes(planners)) == ("passed-with-dissent", [])
    assert "turned off" in world.okstra("report", "--format", "md").stdout
    assert "turned off" in world.okstra("approve", "--yes").stdout


def test_a_long_plan_is_verified_in_batches_that_leave_no_item_out(world, planners):
    planners.script("alpha", write=drafts(draft(*(stage(number, steps=21) for number in range(1, 7)))))

    result = plan_it(world)

    batches = plan_votes(planners, "beta")
    assert len(batches) == 2
    assert sorted(item["id"] for call in batches for item in call.items) == sorted(items_of(result))
    assert plan_of(result)["gate"] == "passed"
