from datetime import UTC, datetime

import pytest

from okstra.model.base import replace
from okstra.model.brief import Brief, BriefItem
from okstra.model.questions import Question, UserAnswer
from okstra.planning.records import Direction
from okstra.planning.rules.checks import Givens, defects
from okstra.planning.rules.stages import stage_keys
from tests.support.plans import BRIEF, draft, edited, full_draft, requirement, stage

DIRECTION = Direction(id="O-1", title="In the cart", invariants=["Totals never go below zero."])
REALIZATION = {
    "mechanism": "A check.",
    "boundaries": "Only the cart.",
    "invariants": [{"invariant": "totals never go below zero", "keptBy": "A clamp."}],
}
FILE = "stages.0.steps.0.files.0"
ROW = "requirementCoverage.0"


def found(plan, **givens):
    brief = Brief(text=BRIEF, title="Expiry", sha256="", items=[BriefItem(id="EB-001", text="Refused.")])
    return defects(plan, Givens(**{"brief": brief, "paths": {"cart.py"}} | givens))


def answer(via="command"):
    given = UserAnswer(text="Leave it out.", disposition="answer", via=via, at=datetime(2026, 1, 1, tzinfo=UTC))
    return Question(id="C-001", kind="clarification", statement="Needed?", origin="F-001", answer=given)


def changing(number, *depends_on, path, action):
    step = {"name": f"step-{number}-1", "instruction": "Do it.", "files": [{"path": path, "action": action}]}
    return edited(stage(number, *depends_on), "steps.0", step)


def test_a_well_formed_plan_has_no_defects():
    assert found(draft()) == []
    assert found(full_draft()) == []


@pytest.mark.parametrize(
    ("path", "value", "defect"),
    [
        ("stages", [], "The plan has no stages."),
        ("stages.0.validations.0.command", "pytest | tail -5", "cannot fail, since its exit code is that of `tail`"),
        ("stages.1.number", 3, "numbered from 1 to 2 in order, not 1, 3"),
        ("stages.1.dependsOn", [7], "Stage 2 depends on stage 7, which does not exist."),
        ("stages.0.dependsOn", [2], "cycle: stage 1 depends on 2 depends on 1."),
        ("stages.0.dependsOn", [1], "cycle: stage 1 depends on 1."),
        ("stages.0.title", " ", "Stage 1 has no title."),
        ("stages.0.steps", [], "Stage 1 has no steps."),
        ("stages.0.steps.0.files", [], "Stage 1 has no files."),
        ("stages.0.validations", [], "Stage 1 has no validation command."),
        ("stages.0.rollback", " ", "Stage 1 has no rollback."),
        ("stages.0.steps.0.instruction", " ", "Step step-1-1 has no instruction."),
        ("stages.0.validations.0.command", " ", "Validation check-1 has no command."),
        ("stages.0.validations.0.command", "rm x\rtrue", "check-1 holds a control character"),
        ("stages.1.steps.0.name", "step-1-1", "Two steps are named step-1-1."),
        ("stages.1.validations.0.name", "check-1", "Two validations are named check-1."),
        (FILE, {"path": "invented.py", "action": "modify"}, "to modify invented.py, which is not in the code"),
        (FILE, {"path": "invented.py", "action": "delete"}, "to delete invented.py, which is not in the code"),
        (FILE, {"path": "./cart.py", "action": "create"}, "to create cart.py, which exists already"),
        *(
            (f"{FILE}.path", odd, "not a plain path")
            for odd in ("../x", "/etc/x", "~/x", "a\\b", "a/", "a/./b", "a\x1b[2J", "a\nb")
        ),
        (f"{FILE}.path", ".okstra/decisions/../config.toml", "not a plain path"),
        *((f"{FILE}.path", ours, "no plan may touch") for ours in (".git/hooks/x", "a/.GIT/x", ".okstra/config.toml")),
        ("options.1.recommended", True, "Exactly one option"),
        ("options.0.recommended", False, "Exactly one option"),
        ("options.1.id", "a", "Two options have the id a."),
        ("options.1.differences", "", "Option B does not say what would be done differently"),
        ("directionRealization", REALIZATION, "directionRealization must be null"),
        (f"{ROW}.id", "R-002", "Two requirements have the id R-002."),
        (f"{ROW}.id", "R1", "not R1"),
        (f"{ROW}.source", "brief:EB-009", "the brief has no such item"),
        (f"{ROW}.source", "brief:text", "words copied from the brief"),
        (f"{ROW}.source", "answer:C-001", "the user gave no such answer"),
        (f"{ROW}.source", "good practice", "which is not a brief:"),
        (f"{ROW}.source", "contract:glossary-step", "none of its steps writes .okstra/glossary.md"),
        (f"{ROW}.source", "derived:R-002", "R-002 has the source derived:R-001, in a chain that goes round"),
        ("requirementCoverage.1.source", "derived:R-002", "in a chain that goes round"),
        ("requirementCoverage.1.source", "derived:R-009", "there is no R-009"),
        ("requirementCoverage.1.sourceNote", "", "no sourceNote says why"),
        (f"{ROW}.stages", [], "R-001 is called covered but names no stage."),
        (f"{ROW}.steps", [], "R-001 is called covered but names no step."),
        (f"{ROW}.stages", [1, 9], "names stage 9, which is not in the plan"),
        (f"{ROW}.steps", ["step-2-1"], "names step step-2-1, which is not in its stages"),
        (f"{ROW}.validations", ["check-2"], "names validation check-2, which is not in its stages"),
        (f"{ROW}.status", "gap", "R-001 is gap, and needs an explanation."),
        (f"{ROW}.status", "documented-deviation", "allowedBy must name an answer"),
        ("requirementCoverage", [requirement(1)], "No requirement calls for stage 2."),
        ("requirementCoverage", [], "EB-001 of the brief is not covered"),
        (f"{FILE}.path", "api/cards.py", "Stage 1 seems to touch the surface public-interface (api/cards.py)"),
        ("preparations.0.id", "P1", "not P1"),
        ("preparations.0.stages", [], "PREP-001 names no stage."),
        ("preparations.0.stages", [9], "PREP-001 names stage 9"),
        ("preparations.0.request", "", "must say what it requests"),
        ("preparations.0.status", "provisional", "PREP-001 is provisional, and needs a detail."),
        ("preparations", full_draft().model_dump()["preparations"] * 2, "Two preparations have the id PREP-001."),
        ("variationPoints.0.implementations", ["real"], "this has fewer: Telling time"),
        ("variationPoints.0.reason", "", "Say why an interface"),
        ("variationPoints.0.stages", [9], '"Telling time" names stage 9'),
        ("testSeams.0.stages", [9], '"The clock" names stage 9'),
        ("designDetails.0.stages", [9], "stored-data names stage 9"),
        ("decisionDrafts.0.path", "docs/utc.md", "NNNN-slug.md, not docs/utc.md"),
        ("decisionDrafts.0.path", ".okstra/decisions/0002-x.md", "No step writes the decision record"),
        ("decisionDrafts", [], "A step writes .okstra/decisions/0001-utc.md, but the plan has no draft"),
        ("decisionDrafts", full_draft().model_dump()["decisionDrafts"] * 2, "Two decision drafts have the path"),
        ("glossaryTerms", [], "A step writes .okstra/glossary.md, but the plan has no draft"),
        ("stages.1.steps.1.files", [], "No step adds the proposed terms"),
        ("conformanceScripts.0.path", "qa/../../x", "reads qa/NAME"),
        ("conformanceScripts.0.path", "x.py", "reads qa/NAME"),
        ("conformanceScripts.0.content", "", "needs both content and an interpreter"),
        ("conformanceScripts.0.interpreter", "", "needs both content and an interpreter"),
        ("conformanceScripts.0.content", "\x1b[8mhidden", "holds a control character"),
        ("conformanceScripts.0.stages", [9], "qa/expiry.py names stage 9"),
        ("conformanceScripts", full_draft().model_dump()["conformanceScripts"] * 2, "Two conformance scripts"),
    ],
)
def test_a_defect_is_named(path, value, defect):
    assert defect in "\n".join(found(edited(full_draft(), path, value)))


def test_a_small_plan_needs_no_options_rollback_or_design_notes_and_may_meet_a_requirement_by_inspection():
    rows = [requirement(1), requirement(1, id="R-002", validations=[])]
    assert found(draft(stage(1, rollback=""), options=[], whyNoVariation="", requirementCoverage=rows)) == []


def test_a_stage_sees_the_files_of_the_stages_beneath_it_and_of_no_others():
    assert found(draft(stage(1), stage(2, 1), changing(3, 2, path="part1.py", action="modify"))) == []
    assert "Stage 2 is to modify part1.py" in found(draft(stage(1), changing(2, path="part1.py", action="modify")))[0]
    gone = draft(changing(1, path="cart.py", action="delete"), changing(2, 1, path="cart.py", action="modify"))
    assert "Stage 2 is to modify cart.py" in found(gone)[0]


def test_independent_stages_cannot_both_create_a_file():
    assert found(draft(stage(1), changing(2, path="part1.py", action="create"))) == [
        "Stages 1 and 2 both create part1.py, and neither depends on the other."
    ]
    again = [changing(2, 1, path="part1.py", action="delete"), changing(3, 2, path="part1.py", action="create")]
    assert found(draft(stage(1), *again)) == []


def test_a_finished_stage_may_have_created_its_files_already():
    plan = draft()
    keys = stage_keys(plan.stages)
    assert found(plan, paths={"part1.py"}, finished={keys[1]}) == []
    assert "Stage 2 is to create" in found(plan, paths={"part1.py", "part2.py"}, finished={keys[1]})[0]


def test_a_brief_without_ids_is_cited_by_its_words():
    rows = [requirement(1), requirement(2, source="brief:text", sourceNote="an expired card  is refused")]
    assert found(draft(requirementCoverage=rows)) == []
    assert found(draft(requirementCoverage=[rows[0], rows[1] | {"sourceNote": "also log it"}]))


@pytest.mark.parametrize(
    ("state", "faults"), [("deferred", 0), ("not-applicable", 0), ("addressed", 1), ("blocked", 1)]
)
def test_only_an_item_that_is_openly_left_out_needs_no_requirement(state, faults):
    plan = draft(stage(1), requirementCoverage=[requirement(1, source="answer:C-001")])
    assert len(found(edited(plan, "endStateCoverage.0.state", state), answered=[answer()])) == faults


@pytest.mark.parametrize(("via", "faults"), [("command", 0), ("relayed", 1)])
def test_a_deviation_needs_the_users_own_answer(via, faults):
    row = requirement(2, status="documented-deviation", allowedBy="C-001", explanation="Left out.")
    assert len(found(draft(requirementCoverage=[requirement(1), row]), answered=[answer(via)])) == faults


@pytest.mark.parametrize(
    ("changes", "defect"),
    [
        ({}, None),
        ({"directionRealization": None}, "must say how direction O-1 is carried out"),
        ({"options": draft().options}, "options must be empty"),
        ({"directionRealization": REALIZATION | {"boundaries": ""}}, "both the mechanism and the boundaries"),
        ({"directionRealization": REALIZATION | {"mechanism": ""}}, "both the mechanism and the boundaries"),
        ({"directionRealization": REALIZATION | {"invariants": []}}, "kept: Totals never go below zero."),
        ({"directionRealization": {"status": "direction-invalidated", "obstacle": "No clock."}}, "has no stages"),
        ({"directionRealization": {"status": "direction-invalidated"}, "stages": []}, "no obstacle"),
        ({"directionRealization": {"status": "direction-invalidated", "obstacle": "No clock."}, "stages": []}, None),
    ],
)
def test_a_chosen_direction_is_realized_or_invalidated_and_never_reopened(changes, defect):
    faults = found(draft(**{"options": [], "directionRealization": REALIZATION} | changes), direction=DIRECTION)
    assert [defect in fault for fault in faults] == ([True] if defect else [])


SUPERSEDED = {"answerId": "C-001", "result": "superseded", "retired": "Local time.", "replacement": "UTC."}
UNTOUCHED = {"answerId": "C-001", "result": "no-dependent-statement", "reason": "It was assumed."}


@pytest.mark.parametrize(
    ("ledger", "defect"),
    [
        ([SUPERSEDED], None),
        ([UNTOUCHED], None),
        ([], "no entry for C-001"),
        ([SUPERSEDED, UNTOUCHED], "two entries for C-001"),
        ([SUPERSEDED | {"retired": ""}], "the statement retired"),
        ([SUPERSEDED | {"replacement": ""}], "the statement retired"),
        ([UNTOUCHED | {"reason": ""}], "why no statement depends"),
        ([UNTOUCHED, UNTOUCHED | {"answerId": "C-002"}], "names C-002"),
    ],
)
def test_each_answer_has_one_entry_in_the_ledger(ledger, defect):
    faults = found(draft(supersessionLedger=ledger), to_incorporate=["C-001"])
    assert [defect in fault for fault in faults] == ([True] if defect else [])


def test_a_design_input_that_the_user_gave_is_not_requested_again():
    given = [replace(answer(), id="PREP-001")]
    assert found(full_draft(), answered=given) == [
        "The user has answered PREP-001. Make it ready; a further request needs a new id."
    ]
    ready = {"id": "PREP-001", "surface": "ui", "stages": [2], "status": "ready", "detail": "Red."}
    assert found(edited(full_draft(), "preparations.0", ready), answered=given) == []


def test_a_step_sees_the_files_of_the_steps_before_it():
    assert found(draft(stage(1, steps=2))) == []


def test_each_item_of_a_longer_brief_is_a_source():
    items = [BriefItem(id=name, text="") for name in ("EB-001", "PB-001")]
    plan = draft(requirementCoverage=[requirement(1), requirement(2, source="brief:PB-001")])
    assert found(plan, brief=Brief(text="", title="", sha256="", items=items)) == []


def test_independent_stages_may_each_create_their_own_file():
    assert found(draft(stage(1), stage(2))) == []


def test_a_chain_of_sources_may_not_lead_into_a_cycle():
    rows = [
        requirement(1, id=f"R-00{own}", source=f"derived:R-00{parent}", sourceNote="So.")
        for own, parent in ("12", "23", "32")
    ]
    assert "R-001 has the source derived:R-002, in a chain" in found(draft(requirementCoverage=rows))[0]
