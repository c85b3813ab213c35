import pytest

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.planning.records import Approval, PlanRound
from okstra.planning.rules.approval import obstacles, phase_after, picked_option, stands_for
from okstra.planning.rules.questions import asked_again, blockers, revision
from tests.support.plans import draft, published, replied
from tests.support.records import START

RECORD, PLAN = published(draft())
BLOCKED = published(draft(), {"P-Step-1.1": "a a"})
[BLOCKER] = blockers(BLOCKED[1], BLOCKED[1].verification.items)
INVALIDATED = draft(options=[], stages=[], directionRealization={"status": "direction-invalidated"})
SIGNED = Approval(
    action="approved", task_key=RECORD.header.task_key, seq=1, plan_digest=PLAN.digest, via="command", at=START
)


def why_not(made, *ledger):
    return " ".join(each.problem for each in obstacles(*made, ledger, "t"))


def with_edit(**edit):
    return replace(RECORD, implementationPlanning=PLAN.model_dump(mode="json") | edit)


@pytest.mark.parametrize("spoken", [{}, {"P-Step-1.1": "+ + b"}, {"P-Step-2.1": "a a"}])
def test_a_plan_that_passed_may_be_approved(spoken):
    assert why_not(published(draft(), spoken)) == ""


def test_an_aborted_or_invalidated_plan_may_not():
    assert "aborted-non-result" in why_not(published(draft(), otherwise="x x"))
    assert "cannot work" in why_not(published(INVALIDATED))


@pytest.mark.parametrize("edit", [{"gate": "PASSED"}, {"stages": []}, {"approved": True}, {"digest": ""}])
def test_any_edit_is_noticed(edit):
    assert "edited" in why_not((with_edit(**edit), PLAN))
    assert not stands_for(SIGNED, with_edit(**edit), PLAN)


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ({"option": "accept"}, ""),
        ({"text": "It is made in that step."}, ""),
        ({"option": "revise"}, "the change that you asked for in C-001"),
        ({"text": "No.", "disposition": "reject"}, "the change that you asked for in C-001"),
        ({"text": "Fine.", "via": "relayed"}, "a relayed answer cannot"),
    ],
)
def test_a_blocked_plan_needs_the_users_own_answer_to_each_blocker(reply, problem):
    found = why_not(BLOCKED, replied(BLOCKER, **reply))
    assert (problem in found) if problem else (found == "")


def test_an_unanswered_blocker_blocks_even_if_the_ledger_has_lost_it():
    assert "waits for your answer to C-001" in why_not(BLOCKED, replace(BLOCKER, id="C-001"))
    assert "P-Step-1.1 blocks" in why_not(BLOCKED)
    assert "C-007" in why_not(published(draft(), questions=[replace(revision(0), id="C-007")]))


def test_the_ledger_is_newer_than_the_record():
    made = published(draft(), questions=[replace(revision(0), id="C-001")])
    assert why_not(made, replied(revision(0), text="Nothing.")) == ""


def test_a_change_that_the_plan_took_in_blocks_no_longer_but_settles_nothing():
    asked = replied(BLOCKER, option="revise")
    taken_in = draft(supersessionLedger=[{"answerId": "C-001", "result": "superseded"}])
    assert why_not(published(taken_in), asked) == ""
    still = published(taken_in, {"P-Step-1.1": "a a"})
    assert "P-Step-1.1 blocks" in why_not(still, asked)
    assert why_not(still, asked, replied(asked_again(BLOCKER, [asked], ["C-001"]), "C-002", option="accept")) == ""


def test_a_question_that_does_not_block_does_not():
    assert why_not((RECORD, PLAN), replace(revision(0), id="C-001", blocks_approval=False)) == ""


@pytest.mark.parametrize("other", [{"action": "withdrawn"}, {"task_key": "a:b:c"}, {"seq": 2}, {"plan_digest": "0"}])
def test_an_approval_stands_for_one_plan_of_one_task(other):
    assert stands_for(SIGNED, RECORD, PLAN)
    assert not stands_for(replace(SIGNED, **other), RECORD, PLAN)
    assert not stands_for(None, RECORD, PLAN)


@pytest.mark.parametrize(("wanted", "picked"), [(None, "A"), ("b", "B"), ("at checkout", "B")])
def test_an_option_is_picked_by_id_or_title(wanted, picked):
    assert picked_option(PLAN, wanted).id == picked


def test_a_plan_for_a_chosen_direction_has_no_option_to_pick():
    assert picked_option(replace(PLAN, options=[]), None) is None
    with pytest.raises(Refused, match="leave out --implementation-option"):
        picked_option(replace(PLAN, options=[]), "A")


def test_the_order_of_keys_is_no_edit():
    reordered = dict(reversed(PLAN.model_dump(mode="json").items()))
    assert stands_for(SIGNED, replace(RECORD, implementationPlanning=reordered), PLAN)


def aborted(*failed_calls):
    record, plan = published(draft(), otherwise="x x")
    rounds = [*PLAN.verification.rounds, PlanRound(round=2, items=1, votes=0, failed_calls=failed_calls)]
    return record, replace(plan, verification=replace(plan.verification, rounds=rounds))


@pytest.mark.parametrize(
    ("made", "ledger", "command"),
    [
        ((with_edit(stages=[]), PLAN), [], 'okstra revise t "what to change"'),
        (published(INVALIDATED), [], "okstra next t"),
        (aborted("a: crashed"), [], "okstra resume t"),
        (aborted(), [], "okstra run --task-key t --task-type implementation-planning"),
        (BLOCKED, [BLOCKER], "okstra answer t"),
        (BLOCKED, [replied(BLOCKER, option="revise")], "okstra revise t"),
        (BLOCKED, [], "okstra revise t"),
    ],
)
def test_each_obstacle_names_the_command_that_removes_it(made, ledger, command):
    [obstacle] = obstacles(*made, ledger, "t")
    assert obstacle.fix.endswith(command)


def test_an_unknown_option_is_refused_with_those_that_there_are():
    with pytest.raises(Refused, match=r"no option “C”.* A \(In the cart\), B \(At checkout\)"):
        picked_option(PLAN, "C")


@pytest.mark.parametrize(
    ("plan", "phase"),
    [
        (replace(PLAN, finished_stages=[1]), "implementation"),
        (replace(PLAN, finished_stages=[1, 2]), "final-verification"),
        (published(INVALIDATED)[1], "implementation-option-selection"),
    ],
)
def test_a_plan_leads_to_what_is_left_to_do(plan, phase):
    assert phase_after(plan) == phase
