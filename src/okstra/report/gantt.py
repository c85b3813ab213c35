"""A schedule as a Gantt chart."""

import re
from datetime import date

from okstra.model.blocks import Badge, Bar, Bars, Document, Mono, Notice, Paragraph, Section, Table, Verbatim
from okstra.model.schedule import Basis, Schedule, Slot
from okstra.rules.effort import ASSUMED_DAYS, DAYS_A_STAGE, SIZES
from okstra.rules.text import one_line


def days(amount: float) -> str:
    return f"{amount:g} {'day' if amount == 1 else 'days'}"


def headline(schedule: Schedule) -> str:
    return f"Done in {days(schedule.days)} side by side, or in {days(schedule.effort_days)} one after another."


def legend(schedule: Schedule) -> str:
    """What each kind of effort that occurs stands for."""
    sizes = ", ".join(f"{name} {days(length)}" for name, length in SIZES.items())
    meanings = {
        Basis.BRIEF: "Brief: as its `effort` says.",
        Basis.PLAN: f"Plan: an assumed {days(DAYS_A_STAGE)} for each stage that is left.",
        Basis.CANDIDATE: f"Candidate: the size that the agents gave it ({sizes}).",
        Basis.ASSUMED: f"Assumed: nothing is known, so {days(ASSUMED_DAYS)}. A brief can say `effort: 3d`.",
    }
    used = {slot.effort_basis for slot in schedule.tasks}
    return " ".join(words for basis, words in meanings.items() if basis in used)


def as_mermaid(schedule: Schedule, today: date) -> str:
    """Mermaid needs dates, so it starts today and lets every day be a working day."""
    numbers = {slot.task_id: number for number, slot in enumerate(schedule.tasks, 1)}
    lines = ["gantt", f"title {_label(schedule.group)}", "dateFormat YYYY-MM-DD", "axisFormat %d %b", "todayMarker off"]
    for slot in schedule.tasks:
        number, guess = numbers[slot.task_id], " (assumed)" * (slot.effort_basis is Basis.ASSUMED)
        start = "after " + " ".join(f"t{numbers[name]}" for name in slot.depends_on) if slot.depends_on else today
        hours = max(round(24 * slot.effort_days), 1)  # Mermaid would round a part of a day
        # The number comes first, so that no name is read as one of Mermaid's keywords.
        name = f"{number}. {_label(slot.task_id)}{guess}"
        lines.append(f"{name} :{'crit, ' * slot.critical}t{number}, {start}, {hours}h")
    return "\n    ".join(lines)


def as_document(schedule: Schedule, today: date) -> Document:
    chart = Bars(
        "Working days from now. The critical path is coloured.", list(map(_bar, schedule.tasks)), schedule.days
    )
    table = Table(("Task", "Status", "After", "Effort"), list(map(_row, schedule.tasks)))
    return Document(
        kind="Schedule",
        task_key=schedule.group,
        date=today.isoformat(),
        subject=f"Unfinished tasks in {schedule.group}",
        headline=headline(schedule) if schedule.tasks else "Nothing is left to do.",
        opening=[
            Paragraph(["Critical path:", Verbatim(" → ".join(schedule.critical_path))] if schedule.tasks else ""),
            Notice("Not in these figures", [Verbatim(note) for note in schedule.notes]),
        ],
        body=[Section("Chart", [chart]), Section("Tasks", [table, Paragraph(legend(schedule), quiet=True)])],
    )


def _bar(slot: Slot) -> Bar:
    note = f"{slot.start_day:g}–{slot.end_day:g}" + ", assumed" * (slot.effort_basis is Basis.ASSUMED)
    return Bar(Verbatim(slot.task_id), slot.effort_days, slot.start_day, note, "warn" if slot.critical else "neutral")


def _row(slot: Slot) -> list[list[Mono | Verbatim | Badge]]:
    return [
        [Mono(slot.task_id), Verbatim(one_line(slot.title, 120)), *[Badge("critical", "warn")] * slot.critical],
        [Verbatim(slot.work_status)],
        [Verbatim(", ".join(slot.depends_on))],
        [Verbatim(f"{days(slot.effort_days)} ({slot.effort_basis})")],
    ]


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]", "-", name)
