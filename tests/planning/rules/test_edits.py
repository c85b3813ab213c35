import pytest

from okstra.planning.rules.edits import Amendment, BadEdit, amended
from okstra.planning.rules.items import extract_items
from tests.support.planning import change
from tests.support.plans import draft, edited, full_draft, stage

FULL = full_draft()


def after(plan, *made, **more):
    return amended(plan, Amendment.model_validate({"edits": list(made), **more}))


@pytest.mark.parametrize("item", extract_items(FULL)[:-1], ids=lambda item: item.id)
def test_an_item_can_be_given_every_key_that_it_shows(item):
    values = {key: value for key, value in item.content.items() if key != "number"}
    assert after(FULL, change(item.id, **values)) == FULL


@pytest.mark.parametrize(
    ("edit", "path", "value"),
    [
        (change("P-Val-2.1", command='grep "a" b'), "stages.1.validations.0.command", 'grep "a" b'),
        (change("P-Req-1", validations='["a", "b"]'), "requirementCoverage.0.validations", ["a", "b"]),
        (change("P-Req-1", validations=[]), "requirementCoverage.0.validations", []),
        (change("P-Dep-2", depends_on="[]"), "stages.1.dependsOn", []),
        (change("P-Rb-2", "remove"), "stages.1.rollback", ""),
        (change("P-Prep-2", "remove"), "designDetails", []),
    ],
)
def test_an_edit_changes_what_it_names_and_nothing_else(edit, path, value):
    assert after(FULL, edit) == edited(FULL, path, value)


def test_ids_do_not_shift_between_edits():
    plan = after(
        draft(stage(1, steps=3)),
        change("P-Step-1.1", "remove"),
        change("P-Step-1.2", "add", name="before", instruction="First."),
        change("P-Step-1.4", "add", name="last", instruction="Last."),
        change("P-Step-1.2", name="second"),
    )
    assert [step.name for step in plan.stages[0].steps] == ["before", "second", "step-1-3", "last"]


def test_stages_can_be_added_and_removed_and_the_rest_is_renumbered():
    plan = after(
        draft(stage(1), stage(2)),
        change("P-Dep-1", "remove"),
        change("P-Req-1", "remove"),
        change("P-Dep-3", "add", title="More", dependsOn="[2]"),
        change("P-Val-3.1", "add", name="more", command="true"),
    )
    assert [(each.number, each.title, each.depends_on) for each in plan.stages] == [(1, "Part 2", []), (2, "More", [1])]
    assert (plan.requirement_coverage[0].stages, plan.stages[1].validations[0].name) == ([1], "more")


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (change("P-Val-9.1", command="true"), "no item P-Val-9.1"),
        (change("", command="true"), "no item"),
        (change("P-Step-9.1", "add", name="x"), "Nothing can be added"),
        (change("P-Dep-1", "add", title="x"), "next free number"),
        (change("P-Val-1.1", instruction="x"), "only for these keys: name, command, shows"),
        (change("P-Val-1.1"), "must give values"),
        (change("P-Val-1.2", "add", name="x"), "command: Field required"),
        (change("P-Dep-2", dependsOn="soon"), "no readable plan"),
        (change("P-Step-2.2", glossaryTerms="[1]"), "cannot be read"),
    ],
)
def test_a_bad_edit_is_refused_with_the_reason(edit, why):
    with pytest.raises(BadEdit, match=why):
        after(FULL, edit)


def test_a_whole_plan_is_understood_too():
    assert amended(draft(), Amendment.model_validate(FULL.model_dump(mode="json"))) == FULL
