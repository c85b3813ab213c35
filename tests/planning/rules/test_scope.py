import pytest

from okstra.crosscheck.evidence import Evidence
from okstra.model.base import replace
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.questions import revision
from okstra.planning.rules.scope import (
    VerdictBasis,
    carried_over,
    confirmed_scope,
    decide_scope,
    in_full,
    left_short,
    scope_after,
    stages_named,
    unchanged,
    with_verdicts,
)
from tests.support.plans import draft, edited, full_draft, published, replied, stage, verified

SIX = draft(stage(1), stage(2, 1), stage(3, 2, steps=2), stage(4, 3), stage(5, 1), stage(6))
NARROW = decide_scope(SIX.stages, {"C-001": [3]})


class Code(dict):
    paths = dict.keys
    text = dict.get


@pytest.mark.parametrize(
    ("touched", "mode", "reverified"),
    [
        ({"C-001": [6]}, "incremental", [6]),
        ({"C-001": [2]}, "incremental", [2, 3, 4]),
        ({"C-001": [4], "C-002": [5]}, "incremental", [4, 5]),
        ({"C-001": [2], "C-002": [6]}, "full", [1, 2, 3, 4, 5, 6]),
        ({"C-001": [6], "C-002": []}, "unresolved", [1, 2, 3, 4, 5, 6]),
        ({}, "full", [1, 2, 3, 4, 5, 6]),
    ],
)
def test_a_rerun_is_incremental_up_to_half_of_the_stages(touched, mode, reverified):
    scope = decide_scope(SIX.stages, touched)
    assert (scope.mode, scope.reverify_stages) == (mode, reverified)
    assert sorted(scope.reverify_stages + scope.carry_stages) == [1, 2, 3, 4, 5, 6]


def test_a_new_base_commit_means_in_full():
    assert scope_after(published(SIX)[1], [], [6], same_base=False).mode == "full"


@pytest.mark.parametrize(
    ("text", "stages"),
    [
        ("In Stage 3, use UTC.", {3}),
        ("stages 2, 4 and 5 are too slow", {2, 4, 5}),
        ("Drop P-Step-3.2.", {3}),
        ("Keep `part6.py` short, and part5.py.", {5, 6}),
        ("Rename ./part6.py", {6}),
        ("stage 9 and the backstage 2", set()),
        ("Allow 3 days.", set()),
    ],
)
def test_words_trace_to_the_stages_that_they_name(text, stages):
    assert stages_named(text, published(SIX)[1]) == stages


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("stages.2.steps.0.instruction", "Use UTC.", None),
        ("stages.4.rollback", "Pray.", "Stage 5 was to be carried over, and has changed."),
        ("stages.3.dependsOn", [2], "The stage map has changed."),
        ("stages.2.steps", SIX.model_dump()["stages"][2]["steps"][:1], "P-Step-3.2 has vanished."),
        (
            "requirementCoverage",
            [*SIX.requirement_coverage[:2], *SIX.requirement_coverage[3:]],
            "P-Req-3 has vanished.",
        ),
        ("options.0.id", "C", "Another option is now recommended."),
    ],
)
def test_a_draft_that_oversteps_a_narrow_scope_is_verified_in_full(path, value, reason):
    assert confirmed_scope(NARROW, SIX, edited(SIX, path, value)) == (in_full(SIX.stages, reason) if reason else NARROW)


def test_an_unresolved_scope_stays_so_and_covers_the_new_stages():
    scope = confirmed_scope(decide_scope(SIX.stages, {"C-001": []}), SIX, draft())
    assert (scope.mode, scope.reverify_stages) == ("unresolved", [1, 2])


def revoted(before, after, *, spoken=None, scope=NARROW, then=None, now=None, cited=()):
    """The ids of the items of `after` that have no verdict to carry over."""
    items = verified(before, spoken).items
    evidence = [Evidence(path=path, status="verified") for path in cited]
    items = [replace(each, votes=[replace(each.votes[0], evidence=evidence), *each.votes[1:]]) for each in items]
    previous = [replace(each, grounds=VerdictBasis(before, Code(then or {})).of(each)) for each in items]
    items = with_verdicts(extract_items(after), carried_over(previous, 4, scope, VerdictBasis(after, Code(now or {}))))
    assert all(each.carried_forward_from_seq == (4 if each.votes else None) for each in items)
    assert [each.id for each in items] == [each.id for each in extract_items(after)]
    return {each.id for each in items if not each.votes}


TOUCHED = {item.id for item in extract_items(SIX) if {3, 4} & set(item.stages)}


def test_verdicts_outside_the_scope_are_carried_and_those_on_the_whole_plan_are_not():
    assert revoted(SIX, edited(SIX, "stages.2.rollback", "Drop it.")) - TOUCHED == {"P-Opt-1", "P-Opt-2", "P-Var-1"}
    assert revoted(SIX, SIX) == TOUCHED


def test_in_full_nothing_is_carried():
    assert len(revoted(SIX, SIX, scope=in_full(SIX.stages, "Asked for."))) == len(extract_items(SIX))


def test_a_verdict_follows_the_content_and_never_the_id():
    rows = SIX.model_dump()["requirementCoverage"]
    shifted = edited(SIX, "requirementCoverage", [rows[0] | {"id": "R-007"}, *rows])
    assert {name for name in revoted(SIX, shifted) if "Req" in name} == {"P-Req-1", "P-Req-4", "P-Req-5"}


@pytest.mark.parametrize(("order", "moved"), [("1 3 4", ""), ("1 3 2 4", "2 3"), ("3 2 1 4", "1 2 3")])
def test_steps_that_change_places_lose_their_verdicts(order, moved):
    plan = draft(stage(1, steps=4))
    steps = [plan.stages[0].steps[int(number) - 1] for number in order.split()]
    before, after = extract_items(plan), extract_items(edited(plan, "stages.0.steps", steps))
    changed = {item.hash for item in after} - unchanged(before, after)
    assert [item.id for item in before if item.hash in changed] == [f"P-Step-1.{number}" for number in moved.split()]


def test_a_changed_dependency_ends_a_verdict():
    assert "P-Step-5.1" in revoted(SIX, edited(SIX, "stages.0.rollback", "Drop it."))


def test_a_changed_file_ends_the_verdicts_that_cite_it():
    assert revoted(SIX, SIX, then={"part6.py": "old"}, now={"part6.py": "new"}) - TOUCHED == {"P-Step-6.1", "P-Val-6.1"}
    assert "P-Rb-6" in revoted(SIX, SIX, then={"x.py": "old"}, now={"x.py": "new"}, cited=["x.py"])
    assert revoted(SIX, SIX, then={"x.py": "old"}, now={"x.py": "new"}) == TOUCHED


def test_a_failed_or_empty_verification_is_not_carried_and_an_objection_is():
    spoken = {"P-Rb-1": "+ x", "P-Rb-2": "? ?", "P-Rb-5": "a +"}
    assert revoted(SIX, SIX, spoken=spoken) - TOUCHED == {"P-Rb-1", "P-Rb-2"}


@pytest.mark.parametrize(
    ("asked", "reply", "mode", "reverified"),
    [
        ({"stages": [6], "statement": "As in stage 5?"}, {"text": "Yes."}, "incremental", [6]),
        ({"stages": [6]}, {"text": "And stage 5 too."}, "incremental", [5, 6]),
        ({"statement": "Is part6.py needed?"}, {"text": "Yes."}, "incremental", [6]),
        ({"stages": [9]}, {"text": "Yes."}, "unresolved", None),
        ({"stages": [6]}, {"text": "No.", "disposition": "reject"}, "full", None),
        ({"stages": [6], "origin": "P-Dep-6"}, {"text": "Reorder."}, "full", None),
        ({"origin": "P-Dir-1"}, {"text": "Only in stage 6."}, "full", None),
        ({"origin": "P-Opt-1"}, {"text": "Only in stage 6."}, "full", None),
        ({"stages": [6], "origin": "P-Dep-6"}, {"text": "Fine.", "disposition": "accept-risk"}, "incremental", [6]),
    ],
)
def test_an_answer_is_traced_to_its_stages_unless_it_may_reshape_the_plan(asked, reply, mode, reverified):
    scope = scope_after(published(SIX)[1], [replied(replace(revision(0), **asked), **reply)], same_base=True)
    assert (scope.mode, scope.reverify_stages) == (mode, reverified or [1, 2, 3, 4, 5, 6])


def test_one_file_of_a_stage_or_a_question_still_open_is_enough_to_trace_it():
    plan = published(full_draft())[1]
    assert stages_named("Shorten part2.py", plan) == {2}
    assert scope_after(plan, [replace(revision(0), stages=[2])], same_base=True).mode == "incremental"


def test_a_plan_for_a_chosen_direction_can_be_narrowed_too():
    assert confirmed_scope(NARROW, replace(SIX, options=[]), replace(SIX, options=[])) == NARROW


def test_one_vote_is_a_verdict_and_it_keeps_the_number_of_the_run_that_cast_it():
    grounds = VerdictBasis(SIX, Code())
    old = replace(verified(SIX, otherwise="+ ?").items[2], carried_forward_from_seq=2)
    [carried] = carried_over([replace(old, grounds=grounds.of(old))], 4, NARROW, grounds)
    assert carried.carried_forward_from_seq == 2


def test_a_stage_that_loses_a_step_has_its_requirements_verified_again():
    shorter, reworded = (
        edited(SIX, "stages.2.steps", SIX.stages[2].steps[:1]),
        edited(SIX, "stages.2.steps.0.name", "x"),
    )
    assert [item.id for item in left_short(extract_items(SIX), extract_items(shorter))] == ["P-Req-3"]
    assert left_short(extract_items(SIX), extract_items(reworded)) == []
