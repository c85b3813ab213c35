"""Lays an acyclic graph out in rows, from top to bottom.

Only horizontal places are fixed, in widths of a node. Heights are left to the browser, so labels can wrap in any
script and at any width. An edge that skips rows runs down a narrow lane between the nodes.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import accumulate, groupby

Edge = tuple[str, str]
_MOST_IN_A_ROW = 3  # what a phone has room for
_LANE_WIDTH = 0.1
_LANE_PULL = 8  # keeps a lane straight however many edges join it
_SIDES = {"from": -1, "": 0, "to": 1}
_SWEEPS = 3


@dataclass(frozen=True)
class GraphSlot:
    """A node's place in a row, or that of a lane which serves the edges `from` or `to` a node."""

    row: int
    node: str
    lane: str = ""

    @property
    def width(self) -> float:
        return _LANE_WIDTH if self.lane else 1


@dataclass(frozen=True)
class Layout:
    rows: list[list[GraphSlot]]
    links: list[tuple[GraphSlot, GraphSlot]]
    """Each joins a slot to one in the next row."""
    centres: dict[GraphSlot, float]
    width: float


def lay_out(nodes: Sequence[str], edges: Sequence[Edge]) -> Layout:
    """Place the nodes in rows. Raises `graphlib.CycleError`."""
    earlier = _direct_predecessors(nodes, edges)
    row_of = _assign_rows(earlier)
    links = _links([(start, end) for end in earlier for start in earlier[end]], row_of)
    slots = dict.fromkeys(
        [*(GraphSlot(row_of[node], node) for node in nodes), *(slot for link in links for slot in link)]
    )
    rows = [list(row) for _, row in groupby(sorted(slots, key=lambda slot: slot.row), lambda slot: slot.row)]
    width = max(sum(slot.width for slot in row) for row in rows)
    centres = _arrange(rows, links, width)
    return Layout([sorted(row, key=centres.__getitem__) for row in rows], links, centres, width)


def _direct_predecessors(nodes: Sequence[str], edges: Sequence[Edge]) -> dict[str, list[str]]:
    """Each node's predecessors, in topological order, without the edges that a longer path implies."""
    given: dict[str, list[str]] = {node: [] for node in nodes}
    for start, end in dict.fromkeys(edges):
        if start in given and end in given:
            given[end].append(start)
    ancestors: dict[str, set[str]] = {}
    direct = {}
    for node in TopologicalSorter(given).static_order():
        implied = {far for near in given[node] for far in ancestors[near]}
        direct[node] = [near for near in given[node] if near not in implied]
        ancestors[node] = implied.union(given[node])
    return direct


def _assign_rows(earlier: dict[str, list[str]]) -> dict[str, int]:
    """Give each node a row. Where a row is too full, the nodes with the longest chains beneath them go first."""
    beneath = dict.fromkeys(earlier, 0)
    for node in reversed(earlier):
        beneath |= {each: max(beneath[each], beneath[node] + 1) for each in earlier[node]}
    row_of: dict[str, int] = {}
    filled: Counter[int] = Counter()
    for node in sorted(earlier, key=lambda node: -beneath[node]):
        row = max((row_of[each] + 1 for each in earlier[node]), default=0)
        while filled[row] == _MOST_IN_A_ROW:
            row += 1
        row_of[node] = row
        filled[row] += 1
    return row_of


def _links(edges: Sequence[Edge], row_of: dict[str, int]) -> list[tuple[GraphSlot, GraphSlot]]:
    """Cut the edges into links between neighbouring rows.

    Long edges share a lane with others of the same start, or of the same end, whichever saves more.
    """
    long = [(start, end) for start, end in edges if row_of[end] - row_of[start] > 1]
    leaving, arriving = Counter(start for start, _ in long), Counter(end for _, end in long)
    links: list[tuple[GraphSlot, GraphSlot]] = []
    for start, end in edges:
        lane = (start, "from") if leaving[start] >= arriving[end] else (end, "to")
        between = [GraphSlot(row, *lane) for row in range(row_of[start] + 1, row_of[end])]
        links += zip([GraphSlot(row_of[start], start), *between], [*between, GraphSlot(row_of[end], end)], strict=True)
    return list(dict.fromkeys(links))


def _arrange(
    rows: list[list[GraphSlot]], links: list[tuple[GraphSlot, GraphSlot]], width: float
) -> dict[GraphSlot, float]:
    """Sweep down and up, drawing each slot towards its neighbours in the row just placed. The straightest wins."""
    above: dict[GraphSlot, list[GraphSlot]] = defaultdict(list)
    below: dict[GraphSlot, list[GraphSlot]] = defaultdict(list)
    for upper, lower in links:
        pull = _LANE_PULL if upper.lane and lower.lane else 1
        above[lower] += [upper] * pull
        below[upper] += [lower] * pull
    centres = {slot: width / 2 for row in rows for slot in row}
    tried = []
    for order, neighbours in [(rows, above), (rows[::-1], below)] * _SWEEPS:
        for row in order:
            wished = {slot: _mean([centres[each] for each in neighbours[slot] or [slot]]) for slot in row}
            centres = centres | _spread(wished, width)
        tried.append(centres)
    return min(tried, key=lambda places: round(sum(abs(places[a] - places[b]) for a, b in links), 6))


def _spread(wished: dict[GraphSlot, float], width: float) -> dict[GraphSlot, float]:
    """The places nearest to those wished for at which no slots overlap: runs that collide move as one."""
    slots = sorted(wished, key=lambda slot: (round(wished[slot], 6), _SIDES[slot.lane]))
    ends = list(accumulate(slot.width for slot in slots))
    packed = [end - slot.width / 2 for slot, end in zip(slots, ends, strict=True)]
    runs: list[list[float]] = []
    for slot, place in zip(slots, packed, strict=True):
        runs.append([wished[slot] - place])
        while len(runs) > 1 and _mean(runs[-2]) > _mean(runs[-1]):
            runs[-2:] = [runs[-2] + runs[-1]]
    shifts = [min(max(_mean(run), 0), width - ends[-1]) for run in runs for _ in run]
    return {slot: place + shift for slot, place, shift in zip(slots, packed, shifts, strict=True)}


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)
