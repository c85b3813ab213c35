"""Defects of the coverage table: nothing forgotten, and no scope invented."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from okstra.crosscheck.narrative import Coverage, CoverageState
from okstra.model.brief import Brief
from okstra.model.questions import Channel, Question
from okstra.model.words import folded
from okstra.planning.plan import DECISIONS_FOLDER, GLOSSARY, PlanDraft, Requirement, RequirementState, Stage
from okstra.text import repeated

CONTRACTS = {"contract:decision-record-step": DECISIONS_FOLDER, "contract:glossary-step": GLOSSARY}


def requirement_defects(draft: PlanDraft, brief: Brief, answered: Sequence[Question]) -> Iterator[str]:
    rows = draft.requirement_coverage
    by_id = {row.id: row for row in rows}
    answers = {question.id: question.answer.via for question in answered if question.answer}
    first_hand = [name for name, channel in answers.items() if channel is not Channel.RELAYED]
    yield from (f"Two requirements have the id {name}." for name in repeated(row.id for row in rows))
    for row in rows:
        if not re.fullmatch(r"R-\d{3,}", row.id):
            yield f"Requirement ids read R-001, R-002 and so on, not {row.id}."
        if defect := _source_defect(row, by_id, brief, answers):
            yield f"{row.id} has the source {row.source}, {defect}."
        yield from _status_defects(row, first_hand)
        yield from _reference_defects(row, draft.stages)
    yield from _forgotten(draft, brief)
    needed = {number for row in rows for number in row.stages}
    yield from (f"No requirement calls for stage {each.number}." for each in draft.stages if each.number not in needed)


def left_out(coverage: Sequence[Coverage]) -> list[Coverage]:
    """The brief's items that the plan openly does nothing about."""
    return [entry for entry in coverage if entry.state in (CoverageState.DEFERRED, CoverageState.NOT_APPLICABLE)]


def _source_defect(row: Requirement, rows: Mapping[str, Requirement], brief: Brief, answers: Collection[str]) -> str:
    match row.source.split(":", 1):
        case ["brief", "text"]:
            quoted = folded(row.source_note) and folded(row.source_note) in folded(brief.text)
            return "" if quoted else "so its sourceNote must be words copied from the brief"
        case ["brief", name]:
            return "" if any(item.id == name for item in brief.items) else "but the brief has no such item"
        case ["answer", name]:
            return "" if name in answers else "but the user gave no such answer"
        case ["derived", _]:
            return _chain_defect(row, rows) if row.source_note.strip() else "but no sourceNote says why it follows"
    return "" if row.source in CONTRACTS else "which is not a brief:, answer:, derived: or contract: source"


def _chain_defect(row: Requirement, rows: Mapping[str, Requirement]) -> str:
    seen = {row.id}
    while row.source.startswith("derived:"):
        parent = row.source.removeprefix("derived:")
        if parent not in rows:
            return f"but there is no {parent}"
        if parent in seen:
            return "in a chain that goes round in a cycle"
        seen.add(parent)
        row = rows[parent]
    return ""


def _status_defects(row: Requirement, answers: Collection[str]) -> Iterator[str]:
    if row.status is RequirementState.COVERED:
        named = {"stage": row.stages, "step": row.steps}  # with no validation, it is met by inspection
        yield from (f"{row.id} is called covered but names no {part}." for part, given in named.items() if not given)
    elif not row.explanation.strip():
        yield f"{row.id} is {row.status}, and needs an explanation."
    if row.status is RequirementState.DOCUMENTED_DEVIATION and row.allowed_by not in answers:
        yield f"{row.id} deviates, so allowedBy must name an answer that the user gave in person; else it is a gap."


def _reference_defects(row: Requirement, stages: Sequence[Stage]) -> Iterator[str]:
    own = [stage for stage in stages if stage.number in row.stages]
    steps = {step.name: step for stage in own for step in stage.steps}
    known: list[tuple[str, Sequence[object], Collection[object]]] = [
        ("stage", row.stages, [stage.number for stage in own]),
        ("step", row.steps, steps),
        ("validation", row.validations, [each.name for stage in own for each in stage.validations]),
    ]
    for part, named, present in known:
        place = "the plan" if part == "stage" else "its stages"
        yield from (f"{row.id} names {part} {name}, which is not in {place}." for name in named if name not in present)
    written = [file.path for name in row.steps if name in steps for file in steps[name].files]
    if (target := CONTRACTS.get(row.source)) and not any(path.startswith(target) for path in written):
        yield f"{row.id} has the source {row.source}, but none of its steps writes {target}."


def _forgotten(draft: PlanDraft, brief: Brief) -> Iterator[str]:
    accounted = {entry.id for entry in left_out(draft.end_state_coverage)}
    accounted |= {row.source.removeprefix("brief:") for row in draft.requirement_coverage}
    for item in brief.items:
        if item.id not in accounted:
            yield f"{item.id} of the brief is not covered: no requirement has the source brief:{item.id}."
