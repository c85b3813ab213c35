"""The order of a plan's stages, and the digests by which a plan and its stages are recognised."""

import json
from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter

from okstra.crosscheck.narrative import cycle_in
from okstra.model.base import Model, replace
from okstra.planning.plan import Stage
from okstra.planning.records import Plan
from okstra.text import digest


def digest_of(*parts: object) -> str:
    """A digest of any JSON values and records, whatever the order of their keys."""
    return digest(json.dumps(parts, sort_keys=True, separators=(",", ":"), default=_plain))


def plan_digest(stored: Mapping[str, object]) -> str:
    """The digest of a plan as it is stored, so that an edit counts even where reading would pass over it."""
    return digest_of({key: value for key, value in stored.items() if key != "digest"})


def sealed(plan: Plan) -> Plan:
    """The plan with its digest filled in."""
    return replace(plan, digest=plan_digest(plan.model_dump(mode="json")))


def stage_map(stages: Sequence[Stage]) -> dict[int, list[int]]:
    """What each stage depends on, leaving out stages that do not exist."""
    numbers = {stage.number for stage in stages}
    return {stage.number: sorted(numbers.intersection(stage.depends_on)) for stage in stages}


def cycle(stages: Sequence[Stage]) -> list[int]:
    """Stages that wait for each other, each depending on the next; empty if there are none."""
    return cycle_in(stage_map(stages)) or []


def in_order(stages: Sequence[Stage]) -> list[Stage]:
    """The stages, each after all that it depends on."""
    by_number = {stage.number: stage for stage in stages}
    return [by_number[number] for number in TopologicalSorter(stage_map(stages)).static_order()]


def upstream(stages: Sequence[Stage]) -> dict[int, set[int]]:
    """For each stage, all that must be finished before it."""
    before: dict[int, set[int]] = {}
    direct = stage_map(stages)
    for stage in in_order(stages):
        before[stage.number] = set(direct[stage.number]).union(*(before[other] for other in direct[stage.number]))
    return before


def with_downstream(stages: Sequence[Stage], touched: Collection[int]) -> set[int]:
    """The `touched` stages, and all that build on them."""
    return {number for number, before in upstream(stages).items() if number in touched or before & set(touched)}


def ready(stages: Sequence[Stage], finished: Collection[int]) -> list[int]:
    """The stages that can start now."""
    waiting = (stage for stage in stages if stage.number not in finished)
    return [stage.number for stage in waiting if all(other in finished for other in stage.depends_on)]


def stage_keys(stages: Sequence[Stage]) -> dict[int, str]:
    """A key that stays the same from plan to plan for as long as a stage and all beneath it do."""
    keys: dict[int, str] = {}
    direct = stage_map(stages)
    for stage in in_order(stages):
        keys[stage.number] = digest_of(stage, [keys[other] for other in direct[stage.number]])
    return keys


def _plain(record: Model) -> object:
    return record.model_dump(mode="json")
