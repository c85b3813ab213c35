"""Lays an acyclic graph out in rows, from top to bottom.

Only horizontal places are fixed, in widths of a node. Heights are left to the browser, so labels can wrap in any
script and at any width. An edge that skips rows runs down a narrow lane between the nodes.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, groupby
from typing import assert_never

from okstra.report.blocks import Bar, Bars, Bullets, Count, Counts, Figure, Graph, Node
from okstra.report.html.tags import Html, joined, tag
from okstra.report.html.text import Typesetter
from okstra.report.prose import leads_to, node_line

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
    """Raises `graphlib.CycleError`."""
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
    """In topological order, without the edges that a longer path implies."""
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
    """Where a row is too full, the nodes with the longest chains beneath them go first."""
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
    """Long edges share a lane with others of the same start, or of the same end, whichever saves more."""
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


def figure(block: Figure, text: Typesetter) -> Html:
    match block:
        case Counts(counts):
            return tag("ul", *(_count(count, text) for count in counts), class_="tally")
        case Bars(caption, bars, scale):
            drawing = tag("div", *(_bar(bar, scale, text) for bar in bars), class_="bars")
        case Graph(caption):
            drawing = _graph(block, text)
        case _:
            assert_never(block)
    return tag("figure", drawing, tag("figcaption", text.inline(caption)), class_="drawing")


def _count(count: Count, text: Typesetter) -> Html:
    name = tag("strong", tag("span", str(count.number), class_="number"), " ", text.inline(count.name))
    return tag("li", name, " ", tag("span", text.inline(count.meaning)), class_=count.tone if count.number else "none")


def _percent(part: float, whole: float) -> str:
    return f"{min(max(100 * part / whole, 0), 100) if whole > 0 else 0:.2f}%"


def _place(start: float, width: float, whole: float) -> str:
    return f"margin-inline-start:{_percent(start, whole)};width:{_percent(width, whole)}"


def _bar(bar: Bar, scale: float, text: Typesetter) -> Html:
    track = tag("span", tag("span", class_=bar.tone, style=_place(bar.start, bar.value, scale)), class_="track")
    value = tag("span", text.inline(bar.note) or f"{bar.value:g}", class_="value")
    return tag("div", tag("span", text.inline(bar.label)), track, value)


def _graph(graph: Graph, text: Typesetter) -> Html:
    nodes = {node.id: node for node in graph.nodes}
    try:
        layout = lay_out(list(nodes), graph.edges)
    except CycleError:
        return text.block(Bullets([node_line(node, graph) for node in graph.nodes]))
    entered = {lower for _, lower in layout.links}

    def drawn(slot: GraphSlot) -> Html:
        style = _place(layout.centres[slot] - slot.width / 2, slot.width, layout.width)
        if slot.lane:
            return tag("div", class_="lane", style=style)
        return tag("div", _node(nodes[slot.node], graph, text), class_=slot in entered and "entered", style=style)

    rows = [joined([_edges(layout, row), tag("div", *map(drawn, row), class_="row")]) for row in layout.rows]
    return tag("div", *rows, class_="graph", style=f"--across:{layout.width:.2f}")


def _node(node: Node, graph: Graph, text: Typesetter) -> Html:
    name = tag("small", text.inline(node.shown_id))
    spoken = tag("span", " ", text.inline(leads_to(node, graph)), class_="spoken")
    return tag("div", name, " ", text.inline(node.label), spoken, class_=f"node {node.tone}")


def _edges(layout: Layout, row: Sequence[GraphSlot]) -> Html:
    """The band above a row."""
    if row[0].row == 0:
        return Html()
    ends = [(layout.centres[upper], layout.centres[lower]) for upper, lower in layout.links if lower in row]
    path = tag("path", d="".join(f"M{x:.3f} 0C{x:.3f} .55 {y:.3f} .3 {y:.3f} .85V1" for x, y in ends))
    reach = max((abs(x - y) for x, y in ends), default=0)  # edges that travel far need height to stay apart
    box, style = f"0 0 {layout.width:.3f} 1", f"height:{1.8 + reach * 0.9:.1f}rem"
    return tag("svg", path, viewBox=box, preserveAspectRatio="none", style=style, aria_hidden="true")
