import pytest

from okstra.model.base import replace
from okstra.model.brief import Hypothesis
from okstra.model.questions import QuestionState, key_of, waits
from okstra.planning.records import PlanRound, Verification
from okstra.planning.rules.questions import (
    about_abort,
    about_hypothesis,
    after_abort,
    asked_again,
    before_stage,
    blockers,
    changes_plan,
    closed_by_plan,
    not_taken_in,
    requests,
    resolves,
    revision,
    undecided,
)
from tests.support.plans import draft, edited, full_draft, published, replied, requirement, stage, verified


def blocking(spoken, plan=None):
    _, made = published(plan or draft(), spoken)
    return blockers(made, made.verification.items)


def objection():
    return blocking({"P-Step-1.1": "+ b"})[0]


def failure():
    [question] = blocking({"P-Step-1.1": "+ x", "P-Rb-1": "+ x", "P-Rb-2": "x x"})
    return question


def gap(**changes):
    row = requirement(2, status="gap", explanation="No clock.") | changes
    return blocking({}, edited(draft(), "requirementCoverage.1", row))[0]


def design_request():
    return requests(full_draft())[0]


def hypothesis(text="At midnight."):
    return about_hypothesis(Hypothesis(kind="intent-check", text=text))


def abort(failed_calls=("a: crashed",), seq=1):
    verification = Verification(rounds=[PlanRound(round=1, items=1, votes=0, failed_calls=failed_calls)])
    return about_abort(verification, seq, after_abort(verification, [], "t"))


def test_each_blocking_objection_and_gap_is_one_question_and_nothing_else_is():
    plan = edited(draft(), "requirementCoverage.1.status", "gap")
    asked = blocking({"P-Step-1.1": "a b", "P-Rb-1": "+ b", "P-Dep-1": "+ + b", "P-Rb-2": "b b"}, plan)
    assert [(each.origin, each.stages, each.question_class) for each in asked] == [
        ("R-002", [2], "correctness-critical"),
        ("P-Step-1.1", [1], "correctness-critical"),
        ("P-Rb-1", [1], "noncritical-dissent"),
    ]
    assert all(waits(each) and each.blocks_approval for each in asked)


def test_the_items_of_a_failed_call_make_one_question():
    assert "2 items" in failure().statement
    assert "from worker-1 on P-Step-1.1, P-Rb-1." in failure().detail


def test_an_answer_covers_the_same_objection_to_the_same_content_only():
    longer = stage(1, steps=2)
    moved = draft(replace(longer, steps=longer.steps[::-1]), stage(2, 1))
    assert blocking({"P-Step-1.2": "b b"}, moved)[0].key == objection().key
    assert blocking({"P-Step-1.1": "+ b"}, moved)[0].key != objection().key
    assert blocking({"P-Step-1.1": "+ a"})[0].key != objection().key


def test_a_stage_meets_its_own_deferred_objections_and_blocked_inputs():
    _, plan = published(full_draft(), {"P-Step-2.1": "b b", "P-Step-2.2": "b b", "P-Step-1.1": "b b"})
    assert before_stage(plan, 1) == []
    assert [(each.id or each.origin, each.blocks_approval) for each in before_stage(plan, 2)] == [
        ("P-Step-2.1", False),
        ("PREP-001", False),
    ]
    assert len(before_stage(edited(plan, "preparations.0.status", "provisional"), 2)) == 1


def test_only_an_input_that_is_not_ready_is_requested_and_it_holds_up_no_approval():
    [asked] = requests(full_draft())
    assert (waits(asked), asked.blocks_approval, asked.stages, asked.key) == (False, False, [2], "PREP-001")
    assert "does not start" in asked.assumption
    assumed = edited(edited(full_draft(), "preparations.0.status", "provisional"), "preparations.0.detail", "Red.")
    assert requests(assumed)[0].assumption == "Red."
    assert requests(edited(full_draft(), "preparations.0.status", "ready")) == []


@pytest.mark.parametrize(
    ("ask", "reply", "settled", "rewritten"),
    [
        (objection, {"option": "accept"}, True, False),
        (objection, {"option": "revise"}, False, True),
        (objection, {"text": "Use UTC."}, True, True),
        (objection, {"text": "No.", "disposition": "reject"}, False, True),
        (objection, {"text": "Use UTC.", "via": "relayed"}, False, True),
        (design_request, {"text": "Red.", "via": "relayed"}, True, True),
        (gap, {"option": "accept"}, True, False),
        (gap, {"option": "revise"}, False, True),
        (failure, {"option": "accept"}, True, False),
        (failure, {"text": "Go on."}, True, False),
        (failure, {"text": "Drop them.", "disposition": "request-revision"}, False, True),
        (hypothesis, {"option": "confirm"}, True, False),
        (hypothesis, {"text": "At noon."}, True, True),
        (abort, {"option": "retry"}, True, False),
    ],
)
def test_what_an_answer_does(ask, reply, settled, rewritten):
    question = ask()
    assert not resolves(question) and not changes_plan(question)
    assert (resolves(replied(question, **reply)), changes_plan(replied(question, **reply))) == (settled, rewritten)


@pytest.mark.parametrize("ask", [objection, failure])
def test_own_words_on_a_doubt_that_was_put_off_go_to_the_writer_and_it_is_asked_again(ask):
    put_off = replace(ask(), id="C-001", blocks_approval=False)
    worded = replied(put_off, text="Yes, change it to UTC.")

    assert (resolves(worded), changes_plan(worded)) == (False, True)
    assert asked_again(put_off, [worded], [worded.id]).key != put_off.key
    assert resolves(replied(put_off, option="accept"))


def test_a_blocker_is_asked_again_only_after_a_spent_answer_that_did_not_settle_it():
    asked = objection()
    first = replied(asked, option="revise")
    assert asked_again(asked, [first], []) == asked
    assert asked_again(asked, [replied(asked, option="accept")], ["C-001"]) == asked
    second = replied(asked_again(asked, [first], ["C-001"]), "C-002", option="revise")
    assert len({asked.key, second.key, asked_again(asked, [first, second], ["C-001", "C-002"]).key}) == 3


def test_a_plan_resolves_what_it_took_in_and_drops_what_it_no_longer_asks():
    plan = draft(supersessionLedger=[{"answerId": "C-001", "result": "superseded"}])
    ledger = [
        replied(revision(0), text="Be brief."),
        replied(revision(1), "C-002", text="Later."),
        replace(revision(2), id="C-003"),
        replace(revision(3), id="C-004"),
        replace(revision(4), id="C-005", task_type="error-analysis"),
    ]
    assert [each.id for each in not_taken_in(plan, [*ledger, replied(objection(), "C-006", option="accept")])] == [
        "C-002"
    ]
    closed = closed_by_plan(ledger, plan, {"C-003"})
    assert [(each.id, each.state) for each in closed] == [("C-001", "resolved"), ("C-004", QuestionState.OBSOLETE)]


def test_a_question_gives_the_reasons_and_never_recommends_accepting_a_risk():
    assert objection().detail == "Objection: It breaks."
    assert gap().detail == "No clock."
    assert [option.id for option in objection().options if option.recommended] == ["revise"]
    assert blocking({"P-Step-1.1": "+ -"})[0].question_class == "correctness-critical"


def test_an_aborted_round_is_put_down_to_its_failed_calls_or_to_its_voters():
    assert "a: crashed" in abort().statement
    idle = abort([])
    assert "unverifiable" in idle.statement
    assert ("okstra resume" in abort().detail, "okstra resume" in idle.detail) == (True, False)
    assert ("--task-key t " in idle.detail, idle.options) == (True, [])


def test_resuming_is_offered_for_lost_votes_only_before_the_plan_is_approved():
    [later] = before_stage(published(draft(), {"P-Rb-2": "+ x"})[1], 2)
    assert ("okstra resume" in failure().detail, "okstra resume" in later.detail) == (True, False)
    assert ("okstra revise" in later.detail, later.stages) == (True, [2])


def test_a_plan_cannot_resolve_a_question_that_has_no_answer():
    plan = draft(supersessionLedger=[{"answerId": "C-001", "result": "superseded"}])
    assert closed_by_plan([replace(revision(0), id="C-001")], plan, {"C-001"}) == []


def test_an_answer_about_one_thing_never_covers_another():
    asked = [
        *(blocking({name: "+ x"})[0] for name in ("P-Step-1.1", "P-Rb-1")),
        *(gap(), gap(statement="It is logged."), gap(source="brief:EB-002")),
        *(abort(seq=1), abort(seq=2)),
        *(hypothesis(), hypothesis("At noon.")),
        *(revision(1), revision(2)),
    ]
    assert len({key_of(each) for each in asked}) == len(asked)
    assert gap(id="R-009").key == gap().key


@pytest.mark.parametrize("ask", [failure, gap, abort])
def test_what_was_not_verified_or_not_met_is_no_mere_choice(ask):
    assert ask().question_class == "correctness-critical"


@pytest.mark.parametrize(
    ("spoken", "reply", "decided"),
    [
        ("+ b", {"option": "accept"}, True),
        ("+ a", {"option": "accept"}, False),
        ("+ b", {"option": "revise"}, False),
        ("+ b", {"text": "Use UTC."}, False),
    ],
)
def test_only_a_risk_accepted_against_the_same_objection_needs_no_new_decision(spoken, reply, decided):
    repeat = asked_again(objection(), [replied(objection(), option="revise")], ["C-001"])
    items = [each for each in verified(draft(), {"P-Step-1.1": spoken}).items if each.id == "P-Step-1.1"]
    assert undecided(items, [replied(repeat, "C-002", **reply)]) == ([] if decided else items)
