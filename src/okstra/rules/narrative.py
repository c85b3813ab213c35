"""Checks on what the writer says, whatever the phase."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from okstra.model.brief import BriefItem
from okstra.model.narrative import Narrative, StateCheck, StateMatch
from okstra.model.words import folded
from okstra.rules.text import repeated

K = TypeVar("K")


def coverage_defects(draft: Narrative, items: Sequence[BriefItem]) -> list[str]:
    covered = (row.id for row in draft.end_state_coverage)
    return not_exactly_once("endStateCoverage", covered, (item.id for item in items))


def not_exactly_once(where: str, named: Iterable[str], wanted: Iterable[str]) -> list[str]:
    times = Counter(map(folded, named))
    return [
        f"{where} must hold {name} exactly once, not {times[folded(name)]} times."
        for name in wanted
        if times[folded(name)] != 1
    ]


def unknown_ids(where: str, named: Iterable[str], known: Collection[str]) -> list[str]:
    return [f"{where} names {name}, which does not exist." for name in named if name not in known]


def repeated_ids(where: str, ids: Iterable[str]) -> list[str]:
    return [f"{where} uses the id {name} more than once." for name in repeated(ids)]


def cycle_in(links: Mapping[K, Iterable[K]]) -> list[K] | None:
    """A chain of links that ends where it began."""
    try:
        TopologicalSorter(links).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def state_checks(expected: Sequence[str], reported: Sequence[StateCheck]) -> list[StateCheck]:
    """One for each expected value, in the brief's words. What the writer passed over is unknown."""
    by_text = {folded(check.expected): check for check in reported}
    unknown = StateCheck(expected="", result=StateMatch.UNKNOWN)
    return [by_text.get(folded(text), unknown).but(expected=text) for text in expected]
