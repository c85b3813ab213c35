"""A group's unfinished tasks, laid out in working days from now."""

from dataclasses import dataclass

from okstra.model.words import Word, WorkStatus


class Basis(Word):
    """Where an effort comes from."""

    BRIEF = "brief"
    PLAN = "plan"
    CANDIDATE = "candidate"
    ASSUMED = "assumed"


@dataclass(frozen=True)
class Slot:
    task_key: str
    task_id: str
    title: str
    work_status: WorkStatus
    depends_on: list[str]
    """The ids of unfinished tasks in the group."""
    effort_days: float
    effort_basis: Basis
    start_day: float
    end_day: float
    critical: bool


@dataclass(frozen=True)
class Schedule:
    group: str
    days: float
    effort_days: float
    critical_path: list[str]
    tasks: list[Slot]
    notes: list[str]
    """What the figures leave out."""
