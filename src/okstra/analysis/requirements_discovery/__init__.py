"""Requirements discovery: what kind of work a brief asks for, what is missing, and which phase comes next."""

from collections.abc import Sequence

from okstra.analysis.requirements_discovery import rules
from okstra.analysis.requirements_discovery.rules import Discovery, DiscoveryDraft, Route, Unit, WorkKind
from okstra.crosscheck.context import Run
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import grounding_defects, weighed
from okstra.model.manifest import Profile
from okstra.report.blocks import Badge, Block, Card, Facts, Graph, Mono, Node, Paragraph, Ref, Section, Table
from okstra.report.record import Record
from okstra.report.sections.evidence import points
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck
from okstra.run.published import latest_deliverable, published_runs
from okstra.store.layout import TaskFiles


class RequirementsDiscovery(CrossCheck[DiscoveryDraft]):
    profile = Profile(
        name="requirements-discovery",
        purpose="work out what a brief really asks for",
        position=10,
        deadline_minutes=20,
        max_rounds=1,
        adversarial=True,
        covers_brief=True,
    )
    draft_type = DiscoveryDraft
    deliverable_type = Discovery

    def defects(self, run: Run, verification: CrossVerification, draft: DiscoveryDraft) -> list[str]:
        return grounding_defects(draft, verification.findings) + rules.defects(draft, run.inputs.brief)

    def conclude(self, run: Run, verification: CrossVerification, draft: DiscoveryDraft) -> Conclusion:
        lacking = bool(draft.missing_inputs) or run.waits
        return Conclusion(
            verdict="inputs-missing" if lacking else "requirements-clear",
            headline=draft.headline,
            tone="warn" if lacking else "good",
            next_phase=draft.route.value,
            shortcut=f"There is no direction to choose: {draft.route_reason}" if draft.route is Route.PLANNING else "",
            verification=verification,
            narrative=draft,
            deliverable=weighed(Discovery, draft, verification.findings),
            tasks=rules.unit_tasks(draft.units, run.inputs.brief),
        )

    def section(self, record: Record) -> Sequence[Block]:
        discovery = record.deliverable(Discovery)
        return _section(discovery) if discovery else []


PHASE = RequirementsDiscovery()


def work_kind(task: TaskFiles) -> WorkKind:
    """The kind of work that discovery found.

    A task that skipped discovery is a bug if a failure was analysed, and otherwise a feature.
    """
    if discovery := latest_deliverable(task, "requirements-discovery", Discovery):
        return discovery.work_kind
    return WorkKind.BUG if published_runs(task, "error-analysis") else WorkKind.FEATURE


def _section(discovery: Discovery) -> list[Block]:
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
