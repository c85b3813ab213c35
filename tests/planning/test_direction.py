import pytest

from tests.support.phases import direction, directions
from tests.support.planning import drafts, items_of, plan_of, plan_votes
from tests.support.plans import draft, requirement, stage
from tests.support.scripted import record_of

pytestmark = pytest.mark.slow

KEPT = {"invariant": "Totals stay whole.", "keptBy": "Cents."}
ROWS = [requirement(1, source="brief:text", sourceNote="add discounts")]


def test_the_plan_follows_the_direction_picked_or_says_that_it_cannot_work(world, planners):
    planners.script("alpha", write={"answer": directions(direction(safetyBlockers=["Old carts lose a cent."]))})
    world.okstra("run", "add discounts", "--task-id", "t", "--task-type", "implementation-option-selection", code=3)
    planning = ("run", "--task-id", "t", "--task-type", "implementation-planning")
    assert "No direction has been chosen" in world.okstra(*planning, code=2).stderr
    world.okstra("answer", "t", "C-001", "IO-001")

    realization = {"mechanism": "A table.", "boundaries": "The cart.", "invariants": [KEPT]}
    realized = draft(stage(1), options=[], directionRealization=realization, requirementCoverage=ROWS)
    planners.script("alpha", write=[{"answer": directions(direction())}, drafts(realized, "Write the implementation")])
    result = world.json("next", "--until", "implementation-planning")

    assert plan_of(result)["selectedDirectionRef"]["scores"]["fit"] == 3
    assert next(iter(items_of(result))) == "P-Dir-1"
    assert "Invariant: Totals stay whole." in plan_votes(planners)[0].prompt

    impossible = {"status": "direction-invalidated", "obstacle": "There is no table."}
    planners.script("alpha", write=drafts(draft(options=[], stages=[], directionRealization=impossible)))
    verdict = record_of(world.json(*planning))["finalVerdict"]

    assert (verdict["verdictToken"], verdict["nextPhase"]) == (
        "direction-invalidated",
        "implementation-option-selection",
    )
    assert "cannot work" in world.okstra("approve", "--yes", code=2).stderr

    planners.script("alpha", write={"answer": directions(direction())})
    (asked,) = record_of(world.json("next", code=3))["clarificationItems"]

    assert (asked["state"], "cannot work" in asked["detail"]) == ("open", True)


def test_a_run_that_planned_for_another_direction_is_not_resumed(world, planners):
    selecting = ("run", "add discounts", "--task-id", "t", "--task-type", "implementation-option-selection")
    planners.script("alpha", write={"answer": directions(direction())})
    world.okstra("run", "add discounts", "--task-id", "t", "--task-type", "implementation-planning", code=1)
    world.okstra(*selecting)

    assert "another direction" in world.okstra("resume", "t", code=2).stderr
