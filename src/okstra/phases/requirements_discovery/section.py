"""A discovery in the report."""

from collections.abc import Sequence

from okstra.model.blocks import Badge, Block, Card, Facts, Graph, Mono, Node, Paragraph, Ref, Section, Table
from okstra.phases.requirements_discovery.model import Discovery, Unit
from okstra.report.sections.grounds import points


def section(discovery: Discovery) -> list[Block]:
    facts = Facts(
        [
            ("Kind of work", Badge(discovery.work_kind)),
            ("Goes on to", Mono(discovery.route)),
            ("Because", discovery.route_reason),
        ]
    )
    missing = Table(["Missing", "What depends on it"], [[each.what, each.why] for each in discovery.missing_inputs])
    return [
        Section("The work", [facts]),
        points("What it must do and keep", discovery.requirements),
        Section("Missing inputs", [missing]),
        Section("Separate units", _split(discovery.units)),
    ]


def _split(units: Sequence[Unit]) -> list[Block]:
    if not units:
        return []
    links = [(earlier, unit.id) for unit in units for earlier in unit.depends_on]
    order = [Graph("Which unit waits for which", [Node(u.id, u.title) for u in units], links)] if links else []
    note = Paragraph("Each unit becomes a task of its own. Run those, or go on with this task to do them all at once.")
    return [note, *order, *map(_card, units)]


def _card(unit: Unit) -> Card:
    facts = Facts([("Covers", Mono(", ".join(unit.item_ids))), ("Waits for", [Ref(name) for name in unit.depends_on])])
    return Card(unit.title, [Paragraph(unit.goal), facts], id=unit.id)
