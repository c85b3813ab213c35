"""The user picks candidates, and each becomes a task."""

from collections.abc import Sequence

from okstra.model.narrative import FollowUpTask
from okstra.model.questions import Disposition, Option, Question
from okstra.phases.improvement_discovery.model import Candidate, Relation
from okstra.rules.questions import chosen_options
from okstra.rules.text import digest


def which_candidates(candidates: Sequence[Candidate], origin: str) -> Question:
    options = [
        *(Option(id=each.id, label=each.title, effect=_at_a_glance(each)) for each in candidates),
        *([Option(id="all", label="All of them")] if len(candidates) > 1 else []),
        Option(id="none", label="None of them", effect="No task is made."),
    ]
    return Question(
        key=f"improvements-{digest(repr([each.title for each in candidates]))[:16]}",
        kind="improvements",
        statement="Which of these should become tasks?",
        detail="You may name several. Nothing is run until you start a task.",
        options=[option.but(disposition=Disposition.SELECT) for option in options],
        origin=origin,
        blocks_approval=False,
        needs_option=True,
        several=True,
    )


def picked(candidates: Sequence[Candidate], asked: Question) -> list[Candidate]:
    if asked.answer is None or asked.answer.disposition is not Disposition.SELECT:
        return []
    chosen = {option.id for option in chosen_options(asked)}
    return [candidate for candidate in candidates if chosen & {"all", candidate.id}]


def tasks_for(chosen: Sequence[Candidate]) -> list[FollowUpTask]:
    titles = {candidate.id: candidate.title for candidate in chosen}
    return [
        FollowUpTask(
            title=candidate.title,
            reason=_reason(candidate),
            task_type=candidate.next_phase.value,
            effort=candidate.effort.value,
            depends_on=[titles[o.id] for o in candidate.overlaps if o.relation is Relation.NEEDS and o.id in titles],
        )
        for candidate in chosen
    ]


def _at_a_glance(candidate: Candidate) -> str:
    return f"{candidate.lens}, {candidate.severity} severity, {candidate.effort} effort, {candidate.standing}"


def _reason(candidate: Candidate) -> str:
    places = ", ".join(f"`{place.label}`" for place in candidate.evidence)
    return f"{candidate.benefit} ({_at_a_glance(candidate)})" + (f" See {places}." if places else "")
