"""What code can tell about a draft before any model is paid to vote on it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from okstra.model.brief import Brief
from okstra.model.plan import DirectionRealization, Incorporation, PlanBody, PlanDraft
from okstra.model.plan_record import Direction
from okstra.model.questions import Question
from okstra.model.words import folded
from okstra.rules.plan.check_design import design_defects
from okstra.rules.plan.check_extras import extra_defects
from okstra.rules.plan.check_requirements import requirement_defects
from okstra.rules.plan.check_stages import file_defects, map_defects, stage_defects
from okstra.rules.text import repeated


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
    """Each one in words from which the writer can mend it."""
    found = [*_approach_defects(draft, givens.direction), *_ledger_defects(draft, givens.to_incorporate)]
    if draft.invalidated:
        return found
    if broken_map := list(map_defects(draft.stages)):  # the other checks walk the map
        return found + broken_map
    return [
        *found,
        *stage_defects(draft.stages),
        *file_defects(draft.stages, givens.paths, givens.finished),
        *requirement_defects(draft, givens.brief, givens.answered),
        *design_defects(draft, [question.id for question in givens.answered]),
        *extra_defects(draft),
    ]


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
    if len(plan.options) < 2:
        yield "No direction has been chosen, so the plan must compare at least two options."
    elif sum(option.recommended for option in plan.options) != 1:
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
