"""A plan cut into items that can each be voted on. Nothing that decides the work is left out."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from okstra.model.base import Model
from okstra.planning.plan import GLOSSARY, PlanBody, Stage, Step
from okstra.planning.records import PlanItem
from okstra.planning.rules.requirements import CONTRACTS
from okstra.planning.rules.stages import digest_of
from okstra.planning.rules.surfaces import hard_to_undo
from okstra.text import one_line

_TITLE_WIDTH = 160
_SENTENCE_END = re.compile(r"(?<=\S\.)\s+(?=[A-Z`])")


def extract_items(plan: PlanBody) -> list[PlanItem]:
    if plan.invalidated:
        return list(_approach(plan))
    parts = (_approach, _steps, _dependencies, _validations, _rollbacks, _requirements, _designs, _variations)
    return [item for part in parts for item in part(plan)]


def worth_a_vote(plan: PlanBody) -> list[PlanItem]:
    """The items that could be wrong: not a lone stage's place in the order, nor a rollback that git can do."""
    lasting = hard_to_undo(plan)

    def is_routine(item: PlanItem) -> bool:
        if item.family == "Rb":
            return lasting.isdisjoint(item.stages)
        return len(plan.stages) == 1 if item.family == "Dep" else "whyNoVariation" in item.content

    return [item for item in extract_items(plan) if not is_routine(item)]


def _item(
    name: str, title: str, content: dict[str, Any], stages: Sequence[int] = (), *, record_keeping: bool = False
) -> PlanItem:
    family = name.split("-")[0]
    return PlanItem(
        id=f"P-{name}",
        title=one_line(title if family == "Val" else _SENTENCE_END.split(title, 1)[0], _TITLE_WIDTH),
        stages=list(stages),
        content=content,
        hash=digest_of(family, stages, content),
        record_keeping=record_keeping,
    )


def _fields(record: Model, *left_out: str) -> dict[str, Any]:
    return record.model_dump(mode="json", exclude=set(left_out), exclude_none=True)


def _approach(plan: PlanBody) -> Iterator[PlanItem]:
    if realization := plan.direction_realization:
        yield _item("Dir-1", realization.obstacle or realization.mechanism, _fields(realization))
    for index, option in enumerate(plan.options, 1):
        title = f"Option {option.id}: {option.title}"
        yield _item(f"Opt-{index}", title, _fields(option), record_keeping=not option.recommended)


def _steps(plan: PlanBody) -> Iterator[PlanItem]:
    for stage in plan.stages:
        for index, step in enumerate(stage.steps, 1):
            only_records = bool(step.files) and all(file.keeps_records for file in step.files)
            content = _fields(step) | _drafts_written_by(step, plan)
            name = f"Step-{stage.number}.{index}"
            yield _item(name, step.instruction, content, [stage.number], record_keeping=only_records)


def _drafts_written_by(step: Step, plan: PlanBody) -> dict[str, Any]:
    paths = [file.path for file in step.files]
    drafts = {
        "decisionDrafts": [_fields(draft) for draft in plan.decision_drafts if draft.path in paths],
        "glossaryTerms": [_fields(term) for term in plan.glossary_terms if GLOSSARY in paths],
    }
    return {name: written for name, written in drafts.items() if written}


def _dependencies(plan: PlanBody) -> Iterator[PlanItem]:
    for stage in plan.stages:
        content = _fields(stage, "steps", "files", "validations", "rollback")
        yield _item(f"Dep-{stage.number}", _place_of(stage), content, [stage.number])


def _place_of(stage: Stage) -> str:
    after = f"follows {', '.join(map(str, stage.depends_on))}" if stage.depends_on else "depends on no other"
    return f"Stage {stage.number} {after}: {stage.title}"


def _validations(plan: PlanBody) -> Iterator[PlanItem]:
    for stage in plan.stages:
        for index, validation in enumerate(stage.validations, 1):
            yield _item(f"Val-{stage.number}.{index}", validation.command, _fields(validation), [stage.number])
    for index, seam in enumerate(plan.test_seams, 1):
        yield _item(f"Val-seam.{index}", f"Test seam: {seam.boundary}", _fields(seam), seam.stages)
    for index, script in enumerate(plan.conformance_scripts, 1):
        yield _item(f"Val-qa.{index}", f"{script.interpreter} {script.path}", _fields(script), script.stages)


def _rollbacks(plan: PlanBody) -> Iterator[PlanItem]:
    for stage in plan.stages:
        yield _item(f"Rb-{stage.number}", stage.rollback, {"rollback": stage.rollback}, [stage.number])


def _requirements(plan: PlanBody) -> Iterator[PlanItem]:
    for index, row in enumerate(plan.requirement_coverage, 1):
        title = f"{row.id}: {row.statement}"
        yield _item(f"Req-{index}", title, _fields(row), row.stages, record_keeping=row.source in CONTRACTS)


def _designs(plan: PlanBody) -> Iterator[PlanItem]:
    titled = [
        *((f"{each.id}: {each.detail or each.request}", each, each.stages) for each in plan.preparations),
        *((f"{each.surface}: {each.detail}", each, each.stages) for each in plan.design_details),
    ]
    for index, (title, design, stages) in enumerate(titled, 1):
        yield _item(f"Prep-{index}", title, _fields(design), stages)


def _variations(plan: PlanBody) -> Iterator[PlanItem]:
    for index, point in enumerate(plan.variation_points, 1):
        yield _item(f"Var-{index}", point.behaviour, _fields(point), point.stages)
    if why := plan.why_no_variation:
        yield _item(f"Var-{len(plan.variation_points) + 1}", f"No variation: {why}", {"whyNoVariation": why})
