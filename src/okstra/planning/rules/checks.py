"""What code can tell about a draft before any model is paid to vote on it."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from okstra.model.brief import Brief
from okstra.model.questions import Question
from okstra.model.words import folded
from okstra.planning.plan import (
    DECISIONS_FOLDER,
    GLOSSARY,
    DesignReadiness,
    DirectionRealization,
    FileAction,
    Incorporation,
    PlanBody,
    PlanDraft,
    PlannedFile,
    Stage,
)
from okstra.planning.records import Direction
from okstra.planning.rules.requirements import requirement_defects
from okstra.planning.rules.shell import filter_at_the_end
from okstra.planning.rules.stages import cycle, in_order, stage_keys, upstream
from okstra.planning.rules.surfaces import hard_to_undo, touched_surfaces
from okstra.text import printable, repeated

_DECISION_PATH = re.compile(re.escape(DECISIONS_FOLDER) + r"\d{4}-[\w-]+\.md")
_SCRIPT_PATH = re.compile(r"qa/\w[\w.-]{0,60}")


@dataclass(frozen=True, kw_only=True)
class Givens:
    """What a draft has to agree with."""

    brief: Brief
    paths: Collection[str]
    """Every file of the code."""
    direction: Direction | None = None
    answered: Sequence[Question] = ()
    to_incorporate: Sequence[str] = ()
    """The ids of the answers that need an entry in the supersession ledger."""
    finished: Collection[str] = ()
    """The keys of the stages that have been carried out."""


def defects(draft: PlanDraft, givens: Givens) -> list[str]:
    """What is wrong with a draft, in words from which the writer can mend it."""
    found = [*_approach_defects(draft, givens.direction), *_ledger_defects(draft, givens.to_incorporate)]
    if draft.invalidated:
        return found
    if broken_map := list(_map_defects(draft.stages)):  # the other checks walk the map
        return found + broken_map
    return [
        *found,
        *_stage_defects(draft.stages),
        *_file_defects(draft.stages, givens.paths, givens.finished),
        *requirement_defects(draft, givens.brief, givens.answered),
        *design_defects(draft, [question.id for question in givens.answered]),
        *_extra_defects(draft),
    ]


def design_defects(plan: PlanBody, answered: Collection[str] = ()) -> Iterator[str]:
    designed = {(each.surface, stage) for each in plan.design_details if each.detail.strip() for stage in each.stages}
    designed |= {(each.surface, stage) for each in plan.preparations for stage in each.stages}
    for touched in touched_surfaces(plan.stages):
        if (touched.surface, touched.stage) not in designed:
            yield (
                f"Stage {touched.stage} seems to touch the surface {touched.surface} ({touched.sign}). Give it a "
                "design detail, if only to say that the surface stays as it is, or a preparation."
            )
    yield from _preparation_defects(plan)
    for each in plan.preparations:
        if each.id in answered and each.status is not DesignReadiness.READY:
            yield f"The user has answered {each.id}. Make it ready; a further request needs a new id."


def _approach_defects(plan: PlanBody, direction: Direction | None) -> Iterator[str]:
    if direction is None:
        yield from _option_defects(plan)
        return
    if plan.options:
        yield f"The user has chosen direction {direction.id}, so options must be empty."
    if plan.direction_realization is None:
        yield f"directionRealization must say how direction {direction.id} is carried out."
    elif plan.invalidated:
        yield from _invalidation_defects(plan, plan.direction_realization)
    else:
        yield from _realization_defects(plan.direction_realization, direction)


def _option_defects(plan: PlanBody) -> Iterator[str]:
    if plan.direction_realization is not None:
        yield "No direction has been chosen, so directionRealization must be null."
    if plan.options and sum(option.recommended for option in plan.options) != 1:
        yield "Exactly one option must be recommended."
    yield from (f"Two options have the id {name}." for name in repeated(folded(option.id) for option in plan.options))
    for option in plan.options:
        if not option.recommended and not option.differences.strip():
            yield f"Option {option.id} does not say what would be done differently if the user picked it."


def _invalidation_defects(plan: PlanBody, realization: DirectionRealization) -> Iterator[str]:
    if not realization.obstacle.strip():
        yield "The direction is called invalidated, but no obstacle is given."
    if plan.stages:
        yield "A plan whose direction is invalidated has no stages."


def _realization_defects(realization: DirectionRealization, direction: Direction) -> Iterator[str]:
    if not realization.mechanism.strip() or not realization.boundaries.strip():
        yield "directionRealization must say how both the mechanism and the boundaries are kept."
    kept = {folded(each.invariant) for each in realization.invariants if each.kept_by.strip()}
    for invariant in direction.invariants:
        if folded(invariant) not in kept:
            yield f"directionRealization does not say how this invariant is kept: {invariant}"


def _ledger_defects(plan: PlanBody, to_incorporate: Sequence[str]) -> Iterator[str]:
    entered = [entry.answer_id for entry in plan.supersession_ledger]
    yield from (f"supersessionLedger has no entry for {each}." for each in to_incorporate if each not in entered)
    yield from (f"supersessionLedger has two entries for {each}." for each in repeated(entered))
    for entry in plan.supersession_ledger:
        if entry.answer_id not in to_incorporate:
            yield f"supersessionLedger names {entry.answer_id}, which is not among the answers to take in."
        elif entry.result is Incorporation.SUPERSEDED and not (entry.retired.strip() and entry.replacement.strip()):
            yield f"The entry for {entry.answer_id} must give the statement retired and what replaces it."
        elif entry.result is Incorporation.NO_DEPENDENT_STATEMENT and not entry.reason.strip():
            yield f"The entry for {entry.answer_id} must say why no statement depends on it."


def _leaves_the_tree(path: str) -> bool:
    """True for anything but a plain relative path to a file."""
    odd_part = any(part in ("", ".", "..") for part in path.split("/"))
    return odd_part or path.startswith("~") or "\\" in path or "\n" in path or printable(path) != path


def _map_defects(stages: Sequence[Stage]) -> Iterator[str]:
    numbers = [stage.number for stage in stages]
    if not stages:
        yield "The plan has no stages."
    elif numbers != list(range(1, len(stages) + 1)):
        yield f"Stages must be numbered from 1 to {len(stages)} in order, not {', '.join(map(str, numbers))}."
    for stage in stages:
        for missing in sorted(set(stage.depends_on) - set(numbers)):
            yield f"Stage {stage.number} depends on stage {missing}, which does not exist."
    if waiting := cycle(stages):
        yield f"The stage map has a cycle: stage {' depends on '.join(map(str, waiting))}."


def _stage_defects(stages: Sequence[Stage]) -> Iterator[str]:
    for stage in stages:
        parts = {"title": stage.title.strip(), "steps": stage.steps, "files": stage.files}
        parts |= {"validation command": stage.validations}
        yield from (f"Stage {stage.number} has no {name}." for name, part in parts.items() if not part)
        yield from _blank_or_hidden(stage)
    for name in repeated(step.name for stage in stages for step in stage.steps):
        yield f"Two steps are named {name}."
    for name in repeated(validation.name for stage in stages for validation in stage.validations):
        yield f"Two validations are named {name}."


def _blank_or_hidden(stage: Stage) -> Iterator[str]:
    yield from (f"Step {step.name} has no instruction." for step in stage.steps if not step.instruction.strip())
    for validation in stage.validations:
        if not validation.command.strip():
            yield f"Validation {validation.name} has no command."
        elif printable(validation.command) != validation.command:  # the user has to see all that they approve
            yield f"The command of validation {validation.name} holds a control character."
        elif name := filter_at_the_end(validation.command):
            yield f"The command of validation {validation.name} cannot fail, since its exit code is that of `{name}`."


def _file_defects(stages: Sequence[Stage], paths: Collection[str], finished: Collection[str]) -> Iterator[str]:
    """Check each stage's files against the code as the stages that it depends on, and no others, leave it."""
    keys, before, ordered = stage_keys(stages), upstream(stages), in_order(stages)
    for stage in stages:
        if keys[stage.number] in finished:
            continue
        earlier = [file for other in ordered if other.number in before[stage.number] for file in _changes(other)]
        exists = {file.path: file.action is not FileAction.DELETE for file in earlier}
        for file in _changes(stage):
            if defect := _file_defect(file, exists.get(file.path, file.path in paths)):
                yield f"Stage {stage.number} is to {file.action} {file.path}, {defect}."
            exists[file.path] = file.action is not FileAction.DELETE
    yield from _created_twice(stages, before)


def _changes(stage: Stage) -> list[PlannedFile]:
    return [file for step in stage.steps for file in step.files]


def _file_defect(file: PlannedFile, exists: bool) -> str | None:
    if _leaves_the_tree(file.path):
        return "which is not a plain path to a file inside the repository"
    if file.keeps_records:  # they need not be in git, so the snapshot cannot tell
        return None
    if {".git", ".okstra"} & set(PurePosixPath(file.path.lower()).parts):
        return "which no plan may touch"
    if file.action is FileAction.CREATE:
        return "which exists already" if exists else None
    return None if exists else "which is not in the code and is not created by it or by a stage that it depends on"


def _created_twice(stages: Sequence[Stage], before: dict[int, set[int]]) -> Iterator[str]:
    creator: dict[str, int] = {}
    for stage in in_order(stages):
        for file in (file for file in stage.files if file.action is FileAction.CREATE):
            other = creator.setdefault(file.path, stage.number)
            if other != stage.number and other not in before[stage.number]:
                yield f"Stages {other} and {stage.number} both create {file.path}, and neither depends on the other."


def _preparation_defects(plan: PlanBody) -> Iterator[str]:
    yield from (f"Two preparations have the id {name}." for name in repeated(each.id for each in plan.preparations))
    for each in plan.preparations:
        if not re.fullmatch(r"PREP-\d{3}", each.id):
            yield f"Preparation ids read PREP-001, PREP-002 and so on, not {each.id}."
        if not each.stages:
            yield f"{each.id} names no stage."
        if each.status is not DesignReadiness.BLOCKED and not each.detail.strip():
            yield f"{each.id} is {each.status}, and needs a detail."
        if each.status is not DesignReadiness.READY and not each.request.strip():
            yield f"{each.id} is {each.status}, and must say what it requests from the user."


def _extra_defects(plan: PlanBody) -> Iterator[str]:
    yield from _rollback_defects(plan)
    yield from _variation_defects(plan)
    yield from _record_defects(plan)
    yield from _script_defects(plan)
    yield from _unknown_stages(plan)


def _rollback_defects(plan: PlanBody) -> Iterator[str]:
    lasting = hard_to_undo(plan)
    for stage in plan.stages:
        if stage.number in lasting and not stage.rollback.strip():
            yield f"Stage {stage.number} has no rollback. Its changes may outlast a revert, so say what undoes them."


def _variation_defects(plan: PlanBody) -> Iterator[str]:
    for point in plan.variation_points:
        if len(point.implementations) < 2:
            yield f"A variation point has two or more implementations, and this has fewer: {point.behaviour}"
        if not point.reason.strip():
            yield f"Say why an interface is or is not extracted for: {point.behaviour}"


def _record_defects(plan: PlanBody) -> Iterator[str]:
    written = [file.path for stage in plan.stages for file in stage.files if file.keeps_records]
    drafted = [decision.path for decision in plan.decision_drafts]
    yield from (f"Two decision drafts have the path {path}." for path in repeated(drafted))
    for path in drafted:
        if not _DECISION_PATH.fullmatch(path):
            yield f"A decision record's path reads {DECISIONS_FOLDER}NNNN-slug.md, not {path}."
        elif path not in written:
            yield f"No step writes the decision record {path}."
    if plan.glossary_terms and GLOSSARY not in written:
        yield f"No step adds the proposed terms to {GLOSSARY}."
    for path in written:
        if not (plan.glossary_terms if path == GLOSSARY else path in drafted):
            yield f"A step writes {path}, but the plan has no draft of what goes there."


def _script_defects(plan: PlanBody) -> Iterator[str]:
    scripts = plan.conformance_scripts
    yield from (f"Two conformance scripts have the path {path}." for path in repeated(each.path for each in scripts))
    for script in scripts:
        text = script.interpreter + script.content
        if not _SCRIPT_PATH.fullmatch(script.path):
            yield f"A conformance script's path reads qa/NAME, not {script.path}."
        if not script.content.strip() or not script.interpreter.strip():
            yield f"The conformance script {script.path} needs both content and an interpreter."
        elif printable(text) != text:
            yield f"The conformance script {script.path} holds a control character."


def _unknown_stages(plan: PlanBody) -> Iterator[str]:
    naming = [
        *((f"The design detail on {each.surface}", each.stages) for each in plan.design_details),
        *((each.id, each.stages) for each in plan.preparations),
        *((f'The variation point "{each.behaviour}"', each.stages) for each in plan.variation_points),
        *((f'The test seam "{each.boundary}"', each.stages) for each in plan.test_seams),
        *((each.path, each.stages) for each in plan.conformance_scripts),
    ]
    numbers = {stage.number for stage in plan.stages}
    for what, named in naming:
        yield from (f"{what} names stage {each}, which does not exist." for each in named if each not in numbers)
