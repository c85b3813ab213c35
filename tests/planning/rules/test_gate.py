from itertools import combinations_with_replacement

import pytest
from hypothesis import given
from hypothesis import strategies as st

from okstra.model.base import replace
from okstra.planning.records import Gate, LeadDecision, PlanRound, Verification
from okstra.planning.rules.gate import decision_binding, dissent, gate, is_gating, judged
from okstra.planning.rules.items import extract_items
from tests.support.plans import draft, edited, full_draft, published, stage, verified

PLAN = full_draft()
PLAIN = draft()
SMALL = draft(stage(1))
IDS = [item.id for item in extract_items(PLAIN)]


def effect_of(plan, name, spoken, finished=()):
    items = judged(plan, verified(plan, {name: spoken}), finished).items
    return next(item.effect for item in items if item.id == name)


def all_overruled(verification):
    decisions = [LeadDecision(by="lead", reason="No.", bound_to=decision_binding(each)) for each in verification.items]
    items = [
        replace(each, lead_decision=decision) for each, decision in zip(verification.items, decisions, strict=True)
    ]
    return replace(verification, items=items)


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        ("+ ~", "passed"),
        ("+ ?", "passed"),
        ("+ + b", "passed-with-dissent"),
        ("+ b critic:+", "passed-with-dissent"),
        ("? ?", "passed-with-dissent"),
        ("+ + x", "passed-with-dissent"),
        ("b b", "blocked-by-disagreement"),
        ("+ b", "blocked-by-disagreement"),
        ("x x", "blocked-by-disagreement"),
    ],
)
def test_the_gate(spoken, expected):
    assert gate(PLAN, verified(PLAN, {"P-Step-1.1": spoken}), ()) == expected


@pytest.mark.parametrize("plan", [PLAN, SMALL])
@pytest.mark.parametrize("status", ["gap", "blocked"])
def test_an_unmet_requirement_blocks_whatever_the_votes(plan, status):
    unmet = edited(plan, "requirementCoverage.0.status", status)
    assert gate(unmet, verified(unmet), ()) is Gate.BLOCKED
    assert gate(unmet, Verification(enabled=False), ()) is Gate.BLOCKED
    assert gate(unmet, verified(unmet, otherwise="x x"), ()) is Gate.ABORTED


def test_a_later_round_without_a_vote_aborts_and_one_without_items_does_not():
    first = verified(PLAN)
    assert gate(PLAN, replace(first, rounds=[*first.rounds, PlanRound(round=2, items=1, votes=0)]), ()) is Gate.ABORTED
    assert gate(PLAN, replace(first, rounds=[*first.rounds, PlanRound(round=2, items=0, votes=0)]), ()) is Gate.PASSED


def test_a_plan_that_nobody_voted_on_never_passes_cleanly():
    skipped = replace(verified(PLAN, otherwise=""), enabled=False, rounds=[])
    assert gate(PLAN, skipped, ()) is Gate.PASSED_WITH_DISSENT


@pytest.mark.parametrize(
    ("name", "finished", "expected"),
    [
        ("P-Step-1.1", [], "blocks"),
        ("P-Rb-1", [], "blocks"),
        ("P-Opt-1", [1], "blocks"),
        ("P-Req-2", [], "blocks"),
        ("P-Step-2.1", [], "deferred"),
        ("P-Step-2.1", [1], "blocks"),
        ("P-Step-1.1", [1], "set-aside"),
        ("P-Req-1", [1], "set-aside"),
        ("P-Step-2.2", [1], "set-aside"),
        ("P-Opt-2", [], "set-aside"),
    ],
)
def test_only_work_that_can_start_now_is_blocked(name, finished, expected):
    assert effect_of(PLAN, name, "a a", finished) == expected
    assert (gate(PLAN, verified(PLAN, {name: "a a"}), finished) is Gate.BLOCKED) == (expected == "blocks")


def test_an_item_of_several_stages_blocks_while_one_of_them_can_start():
    shared = edited(PLAN, "testSeams.0.stages", [1, 2])
    assert [effect_of(shared, "P-Val-seam.1", "a a", done) for done in ([], [1], [1, 2])] == [
        "blocks",
        "blocks",
        "set-aside",
    ]


def test_only_one_stage_with_no_design_input_is_advisory():
    assert not is_gating(SMALL)
    assert is_gating(PLAIN)
    assert is_gating(edited(SMALL, "stages.0.steps.0.files.0.path", "api.py"))


@pytest.mark.parametrize(
    ("spoken", "expected"),
    [
        *((f"{kind} {kind}", "blocks" if kind in "af" else "advisory") for kind in "abcdef"),
        ("- -", "blocks"),
        ("+ a", "advisory"),
        ("+ a critic:b", "blocks"),
        ("+ x", "advisory"),
    ],
)
def test_in_an_advisory_plan_only_upheld_critical_objections_block(spoken, expected):
    assert effect_of(SMALL, "P-Step-1.1", spoken) == expected


def test_what_the_lead_overruled_remains_as_dissent():
    assert gate(PLAN, all_overruled(verified(PLAN, {"P-Step-1.1": "b b"})), ()) is Gate.PASSED_WITH_DISSENT


@pytest.mark.parametrize("plan", [PLAIN, SMALL])
def test_no_vote_never_passes(plan):
    for workers in range(5):
        for words in combinations_with_replacement("?x", workers):
            assert gate(plan, verified(plan, otherwise=" ".join(words)), ()) is Gate.ABORTED


@st.composite
def ballots(draw):
    workers = draw(st.integers(2, 5))
    words = st.lists(st.sampled_from(["+", "+", "~", "?", "x", "a", "b", "bu"]), min_size=workers, max_size=workers)
    return draw(st.dictionaries(st.sampled_from(IDS), words, max_size=2)), workers, draw(st.integers(0, workers - 1))


@given(ballots(), st.sampled_from([(), (1,)]))
def test_a_failed_call_never_improves_the_gate(drawn, finished):
    spoken, workers, lost = drawn

    def rank(failing):
        def heard(words):
            return " ".join("x" if index == failing else word for index, word in enumerate(words))

        verification = verified(PLAIN, {name: heard(words) for name, words in spoken.items()}, heard("+" * workers))
        return list(Gate).index(gate(PLAIN, all_overruled(verification), finished))

    assert rank(lost) <= rank(None)


def test_the_dissent_is_whatever_was_not_agreed_and_there_is_none_without_votes():
    _, plan = published(PLAN, {"P-Rb-1": "+ + b", "P-Rb-2": "? ?", "P-Dep-1": "+ ~"})
    assert [item.id for item in dissent(plan)] == ["P-Rb-1", "P-Rb-2"]
    assert dissent(replace(plan, verification=replace(plan.verification, enabled=False))) == []
