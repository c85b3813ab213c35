"""The stage graph, and each stage with the objections to it."""

from okstra.model.blocks import Badge, Block, Bullets, Card, Code, Facts, Graph, Mono, Node, Section, Tone
from okstra.model.plan import FileAction, Stage
from okstra.model.plan_record import Plan
from okstra.phases.implementation_planning.section_votes import Verdicts
from okstra.rules.text import counted

# With more stages than this, those that nobody doubted are folded.
_SHOWN_IN_FULL = 4
_ACTIONS = {FileAction.CREATE: "(new)", FileAction.MODIFY: "", FileAction.DELETE: "(deleted)"}


def stages(plan: Plan, verdicts: Verdicts) -> list[Block]:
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
        Facts([("Rollback", stage.rollback)]),
        *verdicts.on(f"Rb-{number}"),
    ]
    if len(plan.stages) > _SHOWN_IN_FULL and tone in ("neutral", "good"):
        return Section(f"{_name(number)}: {stage.title} ({counted(len(stage.files), 'file')})", blocks, folded=True)
    badges = [Badge("finished", "good")] if number in plan.finished_stages else []
    return Card(stage.title, blocks, id=_name(number), badges=badges, tone=tone)
