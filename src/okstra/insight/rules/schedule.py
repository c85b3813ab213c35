"""A group's unfinished tasks, laid out in working days from now."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import NamedTuple

from okstra.model.words import Word, WorkStatus, folded

ASSUMED_DAYS = 1.0
DAYS_A_STAGE = 0.5
SIZES = {"small": 0.5, "medium": 2.0, "large": 5.0}
_SHORT_SIZES = {"xs": 0.25, "s": SIZES["small"], "m": SIZES["medium"], "l": SIZES["large"], "xl": 10.0, "xxl": 20.0}
_UNITS = {"(?:m|mins?|minutes?)": 1 / 480, "(?:h|hrs?|hours?)": 1 / 8, "(?:d|days?|)": 1, "(?:w|wks?|weeks?)": 5}
_NUMBER = r"\d{1,4}(?:[.,]\d{1,2})?"
_AMOUNT = re.compile(rf"(?:~|about)? ?(?:{_NUMBER} ?(?:-|–|to) ?)?({_NUMBER}) ?([a-z]*),? ?")


class EffortBasis(Word):
    """Where an effort comes from."""

    BRIEF = "brief"
    PLAN = "plan"
    CANDIDATE = "candidate"
    ASSUMED = "assumed"


@dataclass(frozen=True)
class ScheduledTask:
    task_key: str
    task_id: str
    title: str
    work_status: WorkStatus
    depends_on: list[str]
    """The ids of unfinished tasks in the group."""
    effort_days: float
    effort_basis: EffortBasis
    start_day: float
    end_day: float
    critical: bool


@dataclass(frozen=True)
class Schedule:
    group: str
    days: float
    effort_days: float
    critical_path: list[str]
    tasks: list[ScheduledTask]
    notes: list[str]
    """What the figures leave out."""


@dataclass(frozen=True)
class Estimate:
    days: float
    basis: EffortBasis


class Timing(NamedTuple):
    starts: dict[str, float]
    """The earliest first, so no task stands before one that it depends on."""
    length: float
    critical_path: list[str]
    """The longest chain. A delay on it delays the end."""


def estimate(stated: str | None, stages_left: int | None, *, by_agents: bool) -> Estimate:
    """Choose a task's effort.

    The user's own figure comes first. A plan knows more than the agents did when they proposed the task.
    """
    days = days_in(stated) if stated else None
    if days and not by_agents:
        return Estimate(days, EffortBasis.BRIEF)
    if stages_left is not None:
        return Estimate(DAYS_A_STAGE * max(stages_left, 1), EffortBasis.PLAN)  # verifying and handing off remain
    return Estimate(days, EffortBasis.CANDIDATE) if days else Estimate(ASSUMED_DAYS, EffortBasis.ASSUMED)


def days_in(words: str) -> float | None:
    """Read working days from `3`, `4h`, `1w 2d`, `2-3 days` (the upper end) or a size such as `medium`."""
    if size := (SIZES | _SHORT_SIZES).get(folded(words)):
        return size
    rest, days = " ".join(words.lower().split()), 0.0
    while amount := _AMOUNT.match(rest):
        unit = next((length for names, length in _UNITS.items() if re.fullmatch(names, amount[2])), None)
        rest = rest[amount.end() :]
        if unit is None or (rest and not amount[2]):
            return None
        days += float(amount[1].replace(",", ".")) * unit
    return None if rest else round(days, 3) or None


def timing(days: Mapping[str, float], after: Mapping[str, Sequence[str]]) -> Timing:
    """Start each task as early as those in `after` allow, and find the critical path."""
    starts: dict[str, float] = {}
    ends: dict[str, float] = {}
    for name in TopologicalSorter({name: after[name] for name in days}).static_order():
        starts[name] = max((ends[earlier] for earlier in after[name]), default=0)
        ends[name] = round(starts[name] + days[name], 3)
    path, choices = [], list(days)
    while choices:
        path.append(max(sorted(choices), key=ends.__getitem__))
        choices = list(after[path[-1]])
    in_order = dict(sorted(starts.items(), key=lambda start: (start[1], start[0])))
    return Timing(in_order, max(ends.values(), default=0), path[::-1])
