"""When each task can start, if it starts as soon as those that it depends on are done."""

from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple


class Timing(NamedTuple):
    starts: dict[str, float]
    """The earliest first, so no task stands before one that it depends on."""
    length: float
    critical_path: list[str]
    """The longest chain. A delay on it delays the end."""


def timing(days: Mapping[str, float], after: Mapping[str, Sequence[str]]) -> Timing:
    starts: dict[str, float] = {}
    ends: dict[str, float] = {}
    for name in TopologicalSorter({name: after[name] for name in days}).static_order():
        starts[name] = max((ends[earlier] for earlier in after[name]), default=0)
        ends[name] = round(starts[name] + days[name], 3)
    path, choices = [], list(days)
    while choices:
        path.append(max(sorted(choices), key=ends.__getitem__))
        choices = list(after[path[-1]])
    in_order = dict(sorted(starts.items(), key=lambda start: (start[1], start[0])))
    return Timing(in_order, max(ends.values(), default=0), path[::-1])
