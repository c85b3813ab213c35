"""Draws figures: counts, bars and graphs."""

from collections.abc import Sequence
from graphlib import CycleError
from typing import assert_never

from okstra.report.blocks import Bar, Bars, Bullets, Count, Counts, Figure, Graph, Node
from okstra.report.html.layout import GraphSlot, Layout, lay_out
from okstra.report.html.tags import Html, joined, tag
from okstra.report.html.text import Typesetter
from okstra.report.prose import leads_to, node_line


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
    return tag("li", name, " ", tag("span", text.inline(count.meaning)), class_=count.tone)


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
