"""Which findings state the same problem: the lead model proposes, and code repairs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from okstra.lead.analyse import Analyses
from okstra.lead.run import Run
from okstra.model.answers import Grouping
from okstra.model.base import Model
from okstra.model.calls import Role
from okstra.model.findings import Source
from okstra.rules.grouping import repair
from okstra.rules.text import one_line


class Grouped(NamedTuple):
    merged: list[list[Source]]
    by: Literal["model", "local", "none"]


class Item(Model):
    """A finding with no trace of its author."""

    id: str
    title: str
    detail: str
    place: str | None

    @classmethod
    def of(cls, item_id: str, source: Source) -> "Item":
        place = source.evidence[0].label if source.evidence else None
        return cls(id=item_id, title=one_line(source.title), detail=one_line(source.detail, 400), place=place)


async def group(run: Run, analyses: Analyses) -> Grouped:
    if len(analyses.workers) < 2 or len(analyses.sources) < 2:
        return Grouped([[source] for source in analyses.sources], "none")
    if run.settings.grouping == "model" and (merged := await _by_the_lead(run, analyses.sources)):
        return Grouped(merged, "model")
    from okstra.rules.matching import match

    return Grouped(match(analyses.sources), "local")


async def _by_the_lead(run: Run, sources: Sequence[Source]) -> list[list[Source]] | None:
    by_id = {f"i{number}": source for number, source in enumerate(sources, 1)}
    items = [Item.of(item_id, source) for item_id, source in by_id.items()]
    prompt = run.briefing.prompt("group", items=items)
    outcome = await run.agents.ask(run.call(run.lead, "group", prompt, Grouping, role=Role.LEADER, items=items))
    return repair(outcome.answer.groups, by_id) if outcome.answer else None
