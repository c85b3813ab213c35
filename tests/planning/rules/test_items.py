import pytest

from okstra.model.base import replace
from okstra.planning.plan import PlanBody
from okstra.planning.rules.items import extract_items, worth_a_vote
from tests.support.plans import draft, edited, full_draft, stage


def hashes(plan):
    return {item.id: item.hash for item in extract_items(plan)}


def prose(value, path=()):
    """The dotted path of every free text in a plan."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from prose(inner, (*path, str(key)))
    elif isinstance(value, str) and path[-1] not in ("action", "status", "surface"):
        yield ".".join(path)


def test_items_come_in_a_fixed_order():
    assert " ".join(hashes(full_draft())) == (
        "P-Opt-1 P-Opt-2 P-Step-1.1 P-Step-2.1 P-Step-2.2 P-Dep-1 P-Dep-2 P-Val-1.1 P-Val-2.1 P-Val-seam.1 P-Val-qa.1 "
        "P-Rb-1 P-Rb-2 P-Req-1 P-Req-2 P-Req-3 P-Prep-1 P-Prep-2 P-Var-1 P-Var-2"
    )


def test_a_direction_takes_the_place_of_the_options():
    assert list(hashes(draft(options=[], directionRealization={"mechanism": "A check."})))[:2] == [
        "P-Dir-1",
        "P-Step-1.1",
    ]


def test_an_invalidated_direction_is_the_only_item():
    invalidated = {"status": "direction-invalidated", "obstacle": "No clock."}
    assert list(hashes(draft(options=[], stages=[], directionRealization=invalidated))) == ["P-Dir-1"]


def test_every_word_of_the_plan_is_in_exactly_one_item():
    plan = PlanBody.model_validate(full_draft().model_dump())
    before = hashes(plan)
    paths = list(prose(plan.model_dump(mode="json", exclude={"stages": {"__all__": {"files"}}})))
    assert len(paths) > 60
    for path in paths:
        after = hashes(edited(plan, path, "Something else"))
        assert len([name for name in before if before[name] != after[name]]) == 1, path


def test_a_hash_follows_the_content_when_positions_shift():
    longer = stage(1, steps=2)
    before, after = hashes(draft(longer)), hashes(draft(replace(longer, steps=longer.steps[::-1])))
    assert (after["P-Step-1.1"], after["P-Step-1.2"]) == (before["P-Step-1.2"], before["P-Step-1.1"])


def test_the_same_words_in_another_stage_are_another_item():
    assert hashes(draft())["P-Rb-1"] != hashes(draft())["P-Rb-2"]


def test_record_keeping_is_what_does_not_decide_the_work():
    assert [item.id for item in extract_items(full_draft()) if item.record_keeping] == [
        "P-Opt-2",
        "P-Step-2.2",
        "P-Req-3",
    ]


def test_a_title_is_the_first_sentence_but_a_command_is_whole():
    words = "Call it with a date, e.g. today. `Then` check it. Then stop."
    plan = edited(edited(draft(), "stages.0.steps.0.instruction", words), "stages.0.validations.0.command", words)
    titles = {item.id: item.title for item in extract_items(plan)}
    assert (titles["P-Step-1.1"], titles["P-Val-1.1"]) == ("Call it with a date, e.g. today.", words)


@pytest.mark.parametrize("files", [[], [{"path": ".okstra/glossary.md"}, {"path": "cart.py"}]])
def test_a_step_that_does_anything_but_keep_records_decides_the_work(files):
    assert not extract_items(edited(draft(), "stages.0.steps.0.files", files))[2].record_keeping


def test_a_direction_and_a_preparation_are_titled_by_what_they_have_to_say():
    def titles(**realization):
        plan = edited(full_draft(), "directionRealization", realization)
        return [item.title for item in extract_items(plan) if item.id in ("P-Dir-1", "P-Prep-1")]

    assert titles(mechanism="A check.") == ["A check.", "PREP-001: Wording?"]
    assert titles(mechanism="A check.", obstacle="No clock.")[0] == "No clock."


def test_an_item_concerns_the_stages_that_its_part_names():
    plan = edited(edited(full_draft(), "conformanceScripts.0.stages", [2]), "variationPoints.0.stages", [1, 2])
    stages = {item.id: item.stages for item in extract_items(plan)}
    expected = {
        "P-Val-seam.1": [1],
        "P-Val-qa.1": [2],
        "P-Prep-1": [2],
        "P-Prep-2": [1],
        "P-Var-1": [1, 2],
        "P-Var-2": [],
    }
    assert {name: stages[name] for name in expected} == expected


def test_a_dependency_is_titled_by_what_the_stage_follows():
    assert [item.title for item in extract_items(draft(stage(1), stage(2), stage(3, 1, 2))) if item.family == "Dep"][
        1:
    ] == [
        "Stage 2 depends on no other: Part 2",
        "Stage 3 follows 1, 2: Part 3",
    ]


def test_only_what_could_be_wrong_is_voted_on():
    assert [item.id for item in worth_a_vote(draft(stage(1), options=[]))] == ["P-Step-1.1", "P-Val-1.1", "P-Req-1"]
    spared = {item.id for item in extract_items(full_draft())} - {item.id for item in worth_a_vote(full_draft())}
    assert spared == {"P-Rb-2", "P-Var-2"}  # stage 1 stores data
