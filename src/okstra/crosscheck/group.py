"""The grouping step: the lead proposes which findings state the same problem, and code repairs the proposal."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from okstra.crosscheck.analyse import Analyses
from okstra.crosscheck.answers import Grouping
from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import Source
from okstra.crosscheck.matching import match
from okstra.crosscheck.rules import could_merge, repair
from okstra.model.base import Model
from okstra.model.calls import Role
from okstra.text import one_line


class Grouped(NamedTuple):
    """The findings in groups, and how they were grouped."""

    merged: list[list[Source]]
    by: Literal["model", "local", "none"]
    repeats: Mapping[str, set[str]] = {}
    """By `Source.ref`, the refs of the earlier findings that the model takes for the same problem."""


class Item(Model):
    """A finding with no trace of its author."""

    id: str
    title: str
    detail: str
    place: str | None

    @classmethod
    def of(cls, item_id: str, source: Source) -> "Item":
        place = source.evidence[0].label if source.evidence else None
        return cls(id=item_id, title=one_line(source.title), detail=one_line(source.detail), place=place)


async def group(
    run: Run, analyses: Analyses, undecided: Sequence[Source] = (), earlier: Sequence[Source] = ()
) -> Grouped:
    """Merge the analysers' findings. The same call says whether any of `undecided` repeats one of `earlier`."""
    sources = analyses.sources
    merging = could_merge(sources, [worker.id for worker in analyses.workers])
    by_id = {f"i{number}": source for number, source in enumerate(sources if merging else undecided, 1)}
    earlier_by_id = {f"i{number}": source for number, source in enumerate(earlier, len(by_id) + 1)}
    proposal = await _ask_lead(run, by_id, earlier_by_id) if by_id and run.settings.grouping == "model" else None
    repeats = _repeats(proposal or [], by_id, earlier_by_id)
    if not merging:
        return Grouped([[source] for source in sources], "none", repeats)
    if proposal is not None:
        return Grouped(repair(proposal, by_id), "model", repeats)
    return Grouped(await asyncio.to_thread(match, sources), "local")


async def _ask_lead(run: Run, raised: Mapping[str, Source], earlier: Mapping[str, Source]) -> list[list[str]] | None:
    listed = {**raised, **earlier}
    items = [Item.of(item_id, source) for item_id, source in listed.items()]
    places = {item_id: [each.label for each in source.evidence] for item_id, source in listed.items()}
    prompt = run.briefing.prompt("group", items=items, places=places, earlier=list(earlier))
    outcome = await run.agents.ask(run.call(run.lead, "group", prompt, Grouping, role=Role.LEADER, items=items))
    return outcome.answer.groups if outcome.answer else None


def _repeats(
    proposal: list[list[str]], raised: Mapping[str, Source], earlier: Mapping[str, Source]
) -> dict[str, set[str]]:
    repeats: dict[str, set[str]] = {}
    for proposed in proposal:
        ids = {item_id.strip().lower() for item_id in proposed}
        refs = {earlier[item_id].ref for item_id in ids if item_id in earlier}
        for ref in (raised[item_id].ref for item_id in ids if item_id in raised):
            repeats[ref] = repeats[ref] | refs if ref in repeats else refs  # a group's members share one set
    return repeats
