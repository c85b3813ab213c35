from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from okstra.report.blocks import Graph, Node
from okstra.report.html.layout import lay_out
from tests.support.records import record

NODES = [f"S{n}" for n in range(20)]
EDGES = st.lists(st.sets(st.integers(0, 19), min_size=2, max_size=2), max_size=40).map(
    lambda pairs: [(NODES[min(pair)], NODES[max(pair)]) for pair in pairs]
)


def reach(edges):
    found = set(edges)
    while more := {(a, d) for a, b in found for c, d in edges if b == c} - found:
        found |= more
    return found


@given(EDGES)
def test_the_lines_drawn_say_exactly_what_the_edges_do(edges):
    drawn = reach(lay_out(NODES, edges).links)
    assert {(a.node, b.node) for a, b in drawn if not a.lane and not b.lane} == reach(edges)


@given(EDGES)
def test_nothing_overlaps_and_every_line_leads_one_row_down(edges):
    layout = lay_out(NODES, edges)
    assert all(lower.row == upper.row + 1 for upper, lower in layout.links)
    assert sorted(slot.node for row in layout.rows for slot in row if not slot.lane) == sorted(NODES)
    for row in layout.rows:
        sides = [layout.centres[slot] + half * slot.width for slot in row for half in (-0.5, 0.5)]
        assert all(left <= right + 1e-9 for left, right in pairwise([0, *sides, layout.width]))


def test_a_cycle_or_an_unknown_node_still_gives_a_report(read):
    nodes = [Node("A", "First"), Node("B", "Second", name="The end")]
    for edges in ([("A", "B"), ("B", "A")], [("A", "B"), ("Z", "B")]):
        assert "First → The end" in read(record(), [Graph("Causes", nodes, edges)]).text
