"""What is shown and computed from a plan's record alone."""

import json

import pytest
from click.testing import CliRunner

from okstra.cli.root import okstra
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.planning.phase import PHASE
from okstra.planning.records import Rewrite
from okstra.planning.section import section
from okstra.report.blocks import ApprovalForm, Callout, Card, Graph, Section
from okstra.report.html import render_html
from okstra.report.prose import walk
from okstra.store.files import write_model
from tests.support.plans import draft, edited, full_draft, published, stage
from tests.support.records import record

SIX = draft(stage(1), stage(2, 1), stage(3, 2), stage(4), stage(5), stage(6))


def blocks(made, kind):
    return [block for block in walk(PHASE.section(made)) if isinstance(block, kind)]


def test_every_objection_is_shown_once_and_beside_its_item():
    made, plan = published(full_draft(), otherwise="+ b")
    cards = [card.id for card in blocks(made, Card) if card.id.startswith("P-")]
    assert sorted(cards) == sorted(item.id for item in plan.verification.items)
    second = next(card for card in blocks(made, Card) if card.id == "Stage 2")
    inside = [block.id for block in second.blocks if isinstance(block, Card)]
    assert inside == ["P-Dep-2", "P-Step-2.1", "P-Step-2.2", "P-Val-2.1", "P-Rb-2"]


def test_a_long_plan_folds_every_stage_but_those_in_doubt():
    made, _ = published(draft(*(stage(number) for number in range(1, 13))), {"P-Step-1.1": "a a"})
    assert [card.id for card in blocks(made, Card) if card.id.startswith("Stage")] == ["Stage 1"]
    assert sum(each.folded and each.title.startswith("Stage") for each in blocks(made, Section)) == 11
    assert [node.tone for node in blocks(made, Graph)[0].nodes] == ["bad", *["neutral"] * 11]


def test_the_form_is_bound_to_the_plan_and_an_aborted_plan_has_none():
    made, plan = published(draft())
    assert [form.plan_digest for form in blocks(made, ApprovalForm)] == [plan.digest]
    assert blocks(published(draft(), otherwise="x x")[0], ApprovalForm) == []


def test_an_item_that_was_rewritten_twice_counts_once():
    made, plan = published(draft(), {"P-Step-1.1": "+ b"})
    rewrite = Rewrite(automatic=True, before=plan.verification.items)
    plan = replace(plan, verification=replace(plan.verification, rewrites=[rewrite] * 2))
    assert "1 item, after objections" in render_html(made, section(made, plan))


def test_the_writers_words_stay_text():
    made, _ = published(edited(full_draft(), "stages.0.validations.0.command", "<img src=x>"), otherwise="+ b")
    assert "<img" not in render_html(made, PHASE.section(made))


def test_later_phases_are_told_the_plan_and_its_objections_but_not_the_votes():
    told = PHASE.handed_on(published(draft(), {"P-Rb-2": "+ b"})[0])
    assert (told["objections"], len(told["stages"])) == ({"P-Rb-2": ["It breaks."]}, 2)
    assert "verification" not in told


@pytest.fixture
def scope_of(inside):
    def ask(*flags, made=None):
        write_model(inside.root / "record.json", made or published(SIX)[0])
        arguments = ["incremental-scope", "--prev-data", "record.json", *flags]
        return json.loads(CliRunner().invoke(okstra, arguments, catch_exceptions=False).stdout)

    return ask


@pytest.mark.parametrize(
    ("flags", "mode", "carried"),
    [
        ("--impacted 2,6", "incremental", [1, 4, 5]),
        ("--impacted 1,6", "full", []),
        ("--impacted 6 --prev-base-sha abc --cur-base-sha abc", "incremental", [1, 2, 3, 4, 5]),
        ("--impacted 6 --prev-base-sha abc --cur-base-sha abd", "full", []),
        ("--impacted 6 --cur-base-sha 5f0c2a9", "incremental", [1, 2, 3, 4, 5]),
        ("--impacted 6 --full-reason unsure", "full", []),
        ("--impacted 6 --answered-clarifications C-404", "unresolved", []),
    ],
)
def test_incremental_scope(scope_of, flags, mode, carried):
    scope = scope_of(*flags.split())
    assert list(scope) == ["mode", "reverify_stages", "carry_stages", "reason"]
    assert (scope["mode"], scope["carry_stages"]) == (mode, carried)


def test_incremental_scope_names_what_is_wrong_with_its_input(scope_of):
    with pytest.raises(Refused, match="no stage 9"):
        scope_of("--impacted", "9")
    with pytest.raises(Refused, match="holds no plan"):
        scope_of(made=record())
    cyclic = published(SIX)[0]
    cyclic.implementationPlanning["stages"][0]["dependsOn"] = [3]
    with pytest.raises(Refused, match="has a cycle"):
        scope_of(made=cyclic)


def test_the_items_of_a_lost_call_are_listed_in_one_line():
    made, _ = published(draft(), {"P-Rb-1": "+ + b x"}, otherwise="+ x")
    assert [card.id for card in blocks(made, Card) if card.id.startswith("P-")] == ["P-Rb-1"]
    assert len(blocks(made, Callout)[0].items) == 2
