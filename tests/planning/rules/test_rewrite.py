import pytest

from okstra.model.base import replace
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.rewrite import (
    by_cause,
    changes_beyond,
    dropped_requirements,
    loop_end,
    newly_left_out,
    to_rewrite,
    with_questions_of,
)
from tests.support.plans import draft, edited, full_draft, item, stage, verified, votes

PLAN = draft(stage(1, steps=3), stage(2, 1))
STEPS = PLAN.model_dump()["stages"][0]["steps"]
NEW_STEP = {"name": "new", "instruction": "Add a test."}


def beyond(objected, path, value):
    faulty = [each for each in extract_items(PLAN) if each.id in objected.split()]
    return changes_beyond(PLAN, edited(PLAN, path, value), faulty)


def test_the_rewrite_is_for_later_stages_too_but_not_for_finished_ones_or_records():
    spoken = dict.fromkeys(["P-Step-1.1", "P-Step-2.1", "P-Step-2.2"], "a a") | {"P-Rb-2": "au au"}
    items = verified(full_draft(), spoken).items
    assert [each.id for each in to_rewrite(items, [])] == ["P-Step-1.1", "P-Step-2.1"]
    assert [each.id for each in to_rewrite(items, [1])] == ["P-Step-2.1"]


def test_objections_are_grouped_by_their_commonest_kind():
    first, second, third = item("b a a"), item("c +"), item("a +")
    assert by_cause([first, second, third]) == {"a": [first, third], "c": [second]}


@pytest.mark.parametrize(
    ("objected", "path", "value"),
    [
        ("P-Step-1.2", "stages.0.steps.1.instruction", "Better."),
        ("P-Step-1.2", "stages.0.steps", [STEPS[0], STEPS[2]]),
        ("P-Step-1.2", "stages.0.steps", [NEW_STEP, *STEPS]),
        ("P-Step-1.2", "stages.0.steps", [STEPS[0], STEPS[2], STEPS[1]]),
        ("P-Req-2", "stages.0.steps", [*STEPS, NEW_STEP]),
        ("P-Step-2.1", "testSeams", [{"boundary": "The clock", "replacedBy": "A date"}]),
        ("P-Opt-1 P-Rb-2", "stages.0.steps", [*STEPS, NEW_STEP]),
        ("P-Step-1.2", "summary", "Reworded."),
        ("P-Val-1.1", "requirementCoverage.0.validations", ["check-1", "new"]),
        ("P-Step-1.2", "stages.0.validations.0.command", "make test"),
        ("P-Step-1.2", "stages.1.steps.0.instruction", "Call it by its new name."),
    ],
)
def test_a_rewrite_may_change_drop_move_or_add_to_what_was_objected_to(objected, path, value):
    assert beyond(objected, path, value) == []


@pytest.mark.parametrize(
    ("path", "value", "named"),
    [
        ("stages.0.rollback", "Pray.", "changed or added P-Rb-1"),
        ("stages.0.steps", STEPS[:2], "dropped or renamed P-Step-1.3"),
        ("stages.1.validations", [], "dropped or renamed P-Val-2.1"),
        ("requirementCoverage.1.statement", "Less.", "P-Req-2 was not objected to"),
        ("stages.0.steps", [STEPS[0], STEPS[2], STEPS[1]], "put P-Step-1.3 before P-Step-1.2"),
        ("stages.0.steps", [*STEPS, NEW_STEP], "added P-Step-1.4"),
    ],
)
def test_a_rewrite_that_touches_another_item_is_caught_and_named(path, value, named):
    [fault] = beyond("P-Step-2.1", path, value)
    assert named in fault


def rechecked(spoken, name="new"):
    return item("", hash=name, votes=votes(spoken, round=2))


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([rechecked("+ +"), rechecked("+ + b")], "all-resolved"),
        ([rechecked("+ +"), replace(rechecked("b b"), record_keeping=True)], "all-resolved"),
        ([rechecked("+ +"), rechecked("+ b")], "max-rounds-reached"),
        ([rechecked("+ +"), rechecked("+ x")], "max-rounds-reached"),
        ([rechecked("+ b"), item("au au", hash="other")], "max-rounds-reached"),
        ([rechecked("+ b"), replace(rechecked("bu bu"), carried_forward_from_seq=1)], "max-rounds-reached"),
        ([rechecked("+ b"), rechecked("b b")], "no-progress"),
        ([item("a a", hash="1"), rechecked("b b")], "no-progress"),
    ],
)
def test_the_loop_records_why_it_ended(after, expected):
    assert loop_end([item("a a", hash="1"), item("+ b", hash="2")], after, ()) == expected


@pytest.mark.parametrize(("spoken", "refused"), [("+ f", True), ("e e", False)])
def test_a_requirement_may_be_dropped_unless_it_was_found_uncovered(spoken, refused):
    objected = to_rewrite(verified(PLAN, {"P-Req-2": spoken, "P-Step-1.1": "f f"}).items, ())
    assert bool(dropped_requirements(objected, draft(stage(1)))) is refused
    assert dropped_requirements(objected, PLAN) == []


def test_a_rewrite_cannot_silence_an_objection_by_deferring_what_the_brief_asks_for():
    deferred = edited(PLAN, "endStateCoverage.0.state", "deferred")
    assert "leaves out EB-001" in newly_left_out(PLAN, deferred)[0]
    assert newly_left_out(deferred, deferred) == newly_left_out(PLAN, PLAN) == []


def test_a_rewrite_may_not_reorder_validations():
    checks = [{"name": name, "command": f"make {name}"} for name in ("build", "test")]
    before, after = (draft(stage(1, validations=each)) for each in (checks, checks[::-1]))
    [fault] = changes_beyond(before, after, [])
    assert "put P-Val-1.2 before P-Val-1.1" in fault


def test_a_rewrite_keeps_the_questions_of_the_first_draft_each_once():
    before = draft(questions=[{"statement": "Which zone?"}, {"statement": "Any grace?"}])
    after = draft(stage(1), questions=[{"statement": "any grace"}, {"statement": "Log it?"}])
    merged = with_questions_of(before, after)
    assert [each.statement for each in merged.questions] == ["Which zone?", "any grace", "Log it?"]
    assert merged.stages == after.stages
