"""Parts of a survey that name each other: their check, and their figure."""

from collections.abc import Mapping, Sequence

from okstra.model.blocks import Graph, Node
from okstra.rules.narrative import cycle_in, repeated_ids, unknown_ids


def link_defects(where: str, field: str, links: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    names = [name for name, _ in links]
    unknown = [defect for name, others in links for defect in unknown_ids(f"{field} of {name}", others, names)]
    return repeated_ids(where, names) + unknown


def figure(caption: str, nodes: Sequence[Node], leads_to: Mapping[str, Sequence[str]]) -> list[Graph]:
    """Real code has cycles and the figure cannot, so a link that would close one is left out, and it says so."""
    drawn: dict[str, list[str]] = {name: [] for name in leads_to}
    for name, others in leads_to.items():
        for other in others:
            if not cycle_in(drawn | {name: [*drawn[name], other]}):
                drawn[name].append(other)
    edges = [(name, other) for name, others in drawn.items() for other in others]
    complete = len(edges) == sum(map(len, leads_to.values()))
    note = "" if complete else " Links that close a circle are not drawn."
    return [Graph(caption + note, nodes, edges)] if edges else []
