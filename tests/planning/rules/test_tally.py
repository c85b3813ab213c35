import pytest

from okstra.model.base import replace
from okstra.planning.records import LeadDecision
from okstra.planning.rules.gate import (
    awaits_critic,
    decision_binding,
    lead_may_rule,
    only_failed,
    overruled,
    planner_can_fix,
    tally,
    to_correct,
)
from tests.support.plans import item, votes


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("+ ~", "agreed"),
        ("+ ?", "agreed"),
        ("+ + x", "agreed"),
        ("+ ~ a", "minority-dissent"),
        ("+ a", "tie"),
        ("+ + a b", "tie"),
        ("+ a x", "tie"),
        ("a b +", "majority-disagree"),
        ("a ? ?", "majority-disagree"),
        ("a x", "majority-disagree"),
        ("? ?", "unverified"),
        ("", "unverified"),
        ("x x", "verification-failed"),
        ("? x", "verification-failed"),
        ("+ x", "verification-failed"),
        ("+ + a x", "verification-failed"),
        ("+ + + a x", "minority-dissent"),
        ("+ a critic:+", "minority-dissent"),
        ("+ a critic:a", "majority-disagree"),
        ("+ a critic:?", "tie"),
        ("+ a critic:x", "tie"),
    ],
)
def test_the_tally(spoken, expected):
    assert tally(item(spoken)) == expected


def test_after_a_correction_the_second_attempt_counts():
    assert tally(item("", votes=[*votes("? +"), *votes("a")])) == "tie"


@pytest.mark.parametrize(
    ("first", "second", "number", "asked"),
    [
        ("? +", "? +", 1, ["worker-0"]),
        ("? ?", "? +", 1, ["worker-0"]),
        ("x ?", "x x", 1, []),
        ("? +", "? +", 2, []),
        ("? x", "? x", 2, ["worker-0"]),
    ],
)
def test_only_a_worker_that_verified_nothing_is_corrected(first, second, number, asked):
    assert to_correct([*votes(first), *votes(second)], number) == asked


@pytest.mark.parametrize(("spoken", "goes"), [("+ a", True), ("a a", False), ("+ +", False), ("+ a critic:?", False)])
def test_only_a_tie_goes_to_the_critic_and_only_once(spoken, goes):
    assert awaits_critic(item(spoken)) is goes


@pytest.mark.parametrize(
    ("spoken", "fixable"),
    [("+ a", True), ("a b bu", True), ("a bu", False), ("+ au", False), ("+ + a", False), ("+ x", False)],
)
def test_the_planner_gets_what_is_contested_and_mostly_fixable(spoken, fixable):
    assert planner_can_fix(item(spoken)) is fixable


@pytest.mark.parametrize(
    ("spoken", "may"),
    [
        *((f"+ {kind}", kind in "bce") for kind in "abcdef"),
        ("b c", True),
        ("b a", False),
        ("+ b critic:x", True),
        ("+ -", False),
        ("+ b!", False),
        ("+ bu", False),
        ("b ?", False),
        ("b ? critic:b", False),
        ("+ b x", False),
        ("+ + b", False),
    ],
)
def test_the_lead_may_settle_only_judgement_on_which_two_analysers_voted(spoken, may):
    assert lead_may_rule(item(spoken)) is may


def decided(spoken):
    undecided = item(spoken)
    return replace(
        undecided, lead_decision=LeadDecision(by="lead", reason="It runs.", bound_to=decision_binding(undecided))
    )


def test_the_leads_decision_leaves_the_votes_and_lapses_when_they_or_the_item_change():
    settled = decided("+ b")
    assert overruled(settled)
    assert tally(settled) == "tie"
    assert not overruled(replace(settled, hash="another"))
    assert not overruled(replace(settled, votes=votes("c b")))


def test_a_decision_on_a_matter_of_fact_has_no_force():
    assert not overruled(decided("+ a"))


@pytest.mark.parametrize(("spoken", "only"), [("+ x", True), ("+ + b x", False), ("+ +", False)])
def test_an_item_has_only_failed_when_nobody_objected_to_it(spoken, only):
    assert only_failed(item(spoken)) is only
