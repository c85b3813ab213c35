"""Tying what the writer says to the findings that it rests on."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from pydantic.alias_generators import to_camel

from okstra.model.base import Model
from okstra.model.findings import Finding, Standing
from okstra.model.grounded import Grounded
from okstra.rules.narrative import unknown_ids

M = TypeVar("M", bound=Model)


def grounding_defects(draft: Model, findings: Sequence[Finding]) -> list[str]:
    standings = {finding.finding_id: finding.standing for finding in findings}
    return [
        defect
        for name, parts in _grounded_lists(draft).items()
        for index, part in enumerate(parts)
        for defect in _defects(f"{to_camel(name)}[{index}]", part, standings)
    ]


def weighed(kind: type[M], draft: Model, findings: Sequence[Finding], **more: object) -> M:
    """The draft as a deliverable of that kind, each part standing as the weakest of its findings."""
    standings = {finding.finding_id: finding.standing for finding in findings}

    def weigh(part: Grounded) -> Grounded:
        return part.but(standing=max((standings[name] for name in part.finding_ids), key=list(Standing).index))

    fields = dict(draft) | {name: list(map(weigh, parts)) for name, parts in _grounded_lists(draft).items()} | more
    return kind(**{name: value for name, value in fields.items() if name in kind.model_fields})


def grounded_parts(deliverable: Model) -> list[Grounded]:
    return [part for parts in _grounded_lists(deliverable).values() for part in parts]


def _grounded_lists(model: Model) -> dict[str, list[Grounded]]:
    return {
        name: value for name, value in model if isinstance(value, list) and value and isinstance(value[0], Grounded)
    }


def _defects(where: str, part: Grounded, standings: dict[str, Standing]) -> Iterator[str]:
    if not part.finding_ids:
        yield f"{where} rests on no finding. Name those that support it, or leave it out."
    yield from unknown_ids(f"findingIds of {where}", part.finding_ids, standings)
    for name in part.finding_ids:
        if standings.get(name) is Standing.REFUTED:
            yield f"{where} rests on {name}, which was refuted. Leave out whatever depends on it."
