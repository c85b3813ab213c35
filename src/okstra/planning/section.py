"""A plan in the report: what is proposed, how it fared, and the form that approves it."""

from collections.abc import Iterator

from okstra.planning.plan import DesignReadiness, FileAction, PlanOption, Requirement, RequirementState, Stage
from okstra.planning.records import Gate, Plan
from okstra.planning.rules.gate import GATE_TONES, gate_in_words, objections
from okstra.planning.section_votes import Verdicts, mended, standing, verification
from okstra.report.blocks import (
    ApprovalForm,
    Badge,
    Block,
    Bullets,
    Callout,
    Card,
    Code,
    Facts,
    Graph,
    Inline,
    Mono,
    Node,
    Paragraph,
    Ref,
    Section,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.record import Record
from okstra.text import counted

_REQUIREMENT_TONES: dict[RequirementState, Tone] = {
    RequirementState.COVERED: "good",
    RequirementState.DOCUMENTED_DEVIATION: "warn",
    RequirementState.GAP: "bad",
    RequirementState.BLOCKED: "bad",
}
# With more stages than this, those that nobody doubted are folded.
_SHOWN_IN_FULL = 4
_ACTIONS = {FileAction.CREATE: "(new)", FileAction.MODIFY: "", FileAction.DELETE: "(deleted)"}


def section(record: Record, plan: Plan) -> list[Block]:
    verdicts = Verdicts(plan)
    return [
        Section("The plan", [_at_a_glance(plan), _doubts(verdicts), *_approach(plan), *verdicts.on("Dir", "Opt")]),
        Section("Stages", _stages(plan, verdicts)),
        Section("Requirements", [_coverage(plan), *verdicts.on("Req")]),
        Section("Design", [*_design(plan), *verdicts.on("Prep", "Var")]),
        Section("Checks from the outside", [*_outside_checks(plan), *verdicts.on("Val-seam", "Val-qa")]),
        Section("What your answers changed", [_supersessions(plan)]),
        Section("What was rewritten", mended(plan)),
        verification(plan),
        Section("Approval", _approval(record, plan)),
    ]


def _at_a_glance(plan: Plan) -> Facts:
    files = {file.path for stage in plan.stages for file in stage.files}
    commands = sum(len(stage.validations) for stage in plan.stages) + len(plan.conformance_scripts)
    size = f"{counted(len(plan.stages), 'stage')}, {counted(len(files), 'file')}, {counted(commands, 'command')}"
    replaced = len({item.id for rewrite in plan.verification.rewrites for item in rewrite.before if objections(item)})
    return Facts(
        [
            ("Gate", [Badge(plan.gate, GATE_TONES[plan.gate]), gate_in_words(plan)]),
            ("Size", size),
            ("Rewritten", f"{counted(replaced, 'item')}, after objections; see below." if replaced else ""),
        ]
    )


def _doubts(verdicts: Verdicts) -> Callout:
    """An index, since each objection stands beside its item."""
    lines: list[Inline] = [[Ref(each.id), *standing(each), Verbatim(each.title)] for each in verdicts.doubted]
    if verdicts.failed:
        lines.append([Badge("verification failed", "bad"), Verbatim(", ".join(each.id for each in verdicts.failed))])
    return Callout("Objected to, or not verified", lines)


def _approach(plan: Plan) -> Iterator[Block]:
    direction, realization = plan.selected_direction_ref, plan.direction_realization
    if direction and realization:
        rows: list[tuple[str, Inline]] = [
            ("Cannot work", realization.obstacle),
            ("Mechanism", realization.mechanism),
            ("Boundaries", realization.boundaries),
        ]
        kept = Table(["Invariant", "Kept by"], [[each.invariant, each.kept_by] for each in realization.invariants])
        badge = Badge("cannot work", "bad") if plan.invalidated else Badge("your choice")
        yield Card(direction.title, [Facts(rows), kept], badges=[badge])
    yield from map(_option, plan.options)


def _option(option: PlanOption) -> Card:
    rows = [("Approach", option.approach), ("Trade-offs", option.trade_offs), ("If picked", option.differences)]
    badges = [Badge("recommended, and planned below", "good")] if option.recommended else []
    return Card(option.title, [Facts(rows)], id=option.id, badges=badges)


def _coverage(plan: Plan) -> Table:
    return Table(["Id", "Requirement", "Source", "Status", "Met by"], [_row(row) for row in plan.requirement_coverage])


def _row(row: Requirement) -> list[Inline]:
    stages = [f"Stage {', '.join(map(str, row.stages))}"] if row.stages else []
    checks: list[str | Mono] = ["; shown by", Mono(", ".join(row.validations))] if row.validations else []
    if row.by_inspection:
        checks = ["; met by inspection, so no command shows it"]
    allowed: list[str | Mono] = ["Allowed by", Mono(row.allowed_by)] if row.allowed_by else []
    status = Badge(row.status, _REQUIREMENT_TONES[row.status])
    return [Ref(row.id), row.statement, Ref(row.source), status, [*stages, *checks, row.explanation, *allowed]]


def _design(plan: Plan) -> list[Block]:
    rows: list[list[Inline]] = [[each.surface, _numbers(each.stages), each.detail] for each in plan.design_details]
    for each in plan.preparations:
        status = Badge(each.status, "good" if each.status is DesignReadiness.READY else "warn")
        rows.append([each.surface, _numbers(each.stages), [Ref(each.id), status, each.detail, each.request]])
    points: list[list[Inline]] = [
        [each.behaviour, "; ".join(each.implementations), ["Yes." if each.extract_interface else "No.", each.reason]]
        for each in plan.variation_points
    ]
    return [
        Table(["Surface", "Stage", "Design"], rows),
        Table(["Behaviour that varies", "Implementations", "An interface?"], points),
        Facts([("Variation", plan.why_no_variation)]),
        *(Section(f"Decision record: {each.title}", [Code(each.text)], folded=True) for each in plan.decision_drafts),
        Table(["New term", "Meaning"], [[Verbatim(each.term), each.definition] for each in plan.glossary_terms]),
    ]


def _outside_checks(plan: Plan) -> Iterator[Block]:
    yield Table(["Test seam", "Replaced by"], [[each.boundary, each.replaced_by] for each in plan.test_seams])
    for script in plan.conformance_scripts:
        needs = f"Advisory, since it needs: {', '.join(script.needs)}." if script.advisory else ""
        yield Paragraph([Mono(f"{script.interpreter} {script.path}"), needs])
        yield Code(script.content)


def _supersessions(plan: Plan) -> Table:
    rows: list[list[Inline]] = [
        [Ref(each.answer_id), each.retired or "Nothing.", each.replacement or each.reason]
        for each in plan.supersession_ledger
    ]
    return Table(["Answer", "No longer holds", "Now"], rows)


def _approval(record: Record, plan: Plan) -> list[Block]:
    if plan.invalidated or plan.gate is Gate.ABORTED:
        return []
    first = "" if record.final_verdict.awaiting_approval else "Answer the questions below first."
    consent = "Approving lets an agent change the files above, and okstra run every command shown."
    options = [
        (option.id, option.title) for option in sorted(plan.options, key=lambda each: each != plan.default_option)
    ]
    return [Paragraph([consent, first]), ApprovalForm(plan.digest, options)]


def _numbers(numbers: list[int]) -> Verbatim:
    return Verbatim(", ".join(map(str, numbers)))


def _stages(plan: Plan, verdicts: Verdicts) -> list[Block]:
    return [*_graph(plan, verdicts), *(_stage(plan, stage, verdicts) for stage in plan.stages)]


def _graph(plan: Plan, verdicts: Verdicts) -> list[Graph]:
    nodes = [Node(_name(stage.number), stage.title, _tone(plan, stage, verdicts)) for stage in plan.stages]
    edges = [(_name(earlier), _name(stage.number)) for stage in plan.stages for earlier in stage.depends_on]
    return [Graph("A stage starts once those that lead to it are finished.", nodes, edges)] if len(nodes) > 1 else []


def _name(number: int) -> str:
    return f"Stage {number}"


def _tone(plan: Plan, stage: Stage, verdicts: Verdicts) -> Tone:
    return "good" if stage.number in plan.finished_stages else verdicts.tone_of_stage(stage.number)


def _stage(plan: Plan, stage: Stage, verdicts: Verdicts) -> Block:
    number, tone = stage.number, _tone(plan, stage, verdicts)
    files = [span for file in stage.files for span in (Mono(file.path), _ACTIONS[file.action], ",")][:-1]
    blocks: list[Block] = [
        Facts([("Goal", stage.goal), ("After", ", ".join(map(_name, stage.depends_on)))]),
        *verdicts.on(f"Dep-{number}"),
        Bullets([step.instruction for step in stage.steps], numbered=True),
        *verdicts.on(f"Step-{number}"),
        Facts([("Files", files), ("Passing shows", [each.shows for each in stage.validations])]),
        *(Code(validation.command, "sh") for validation in stage.validations),
        *verdicts.on(f"Val-{number}"),
        Facts([("Rollback", stage.rollback or "Revert its commits.")]),
        *verdicts.on(f"Rb-{number}"),
    ]
    if len(plan.stages) > _SHOWN_IN_FULL and tone in ("neutral", "good"):
        return Section(f"{_name(number)}: {stage.title} ({counted(len(stage.files), 'file')})", blocks, folded=True)
    badges = [Badge("finished", "good")] if number in plan.finished_stages else []
    return Card(stage.title, blocks, id=_name(number), badges=badges, tone=tone)
