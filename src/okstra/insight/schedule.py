"""Scheduling a group's unfinished tasks, and drawing the schedule as HTML or Mermaid."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date

from okstra.insight.rules.schedule import (
    ASSUMED_DAYS,
    DAYS_A_STAGE,
    SIZES,
    EffortBasis,
    Estimate,
    Schedule,
    ScheduledTask,
    days_in,
    estimate,
    timing,
)
from okstra.insight.survey import TaskScan, keys_of
from okstra.model.errors import Refused
from okstra.model.task import TaskManifest
from okstra.model.words import WorkStatus
from okstra.planning.plan import Stage
from okstra.planning.progress import finished_keys
from okstra.planning.rules.stages import stage_keys
from okstra.report.blocks import Badge, Bar, Bars, Callout, Document, Mono, Paragraph, Section, Table, Verbatim
from okstra.report.html import draw_html
from okstra.run.brief.front_matter import split_front_matter
from okstra.run.related import DEPENDENCY, earlier_ones
from okstra.store.catalog import task_folders, tasks_named
from okstra.store.files import read_text
from okstra.store.layout import TaskFiles
from okstra.store.tasks import read_task
from okstra.text import one_line

_PLANNING = "implementation-planning"


def schedule(scan: TaskScan, group: str) -> Schedule:
    """Lay out the unfinished tasks of `scan`, which holds those of one group."""
    notes: list[str] = []
    own = scan.each(read_task)
    efforts = scan.each(lambda task: _effort(task, own[task], notes) if _is_open(own[task]) else None)
    left = {task: effort for task, effort in efforts.items() if effort}
    known = _other_groups(own) | own
    before = earlier_ones({task: manifest.related for task, manifest in known.items()}, DEPENDENCY)
    after = {task.id: sorted({other.id for other in before.get(task, ()) if other in left}) for task in left}
    for task in left:
        outside = (other for other in before.get(task, ()) if other not in left)
        notes += [_waiting_note(task, other) for other in outside if other not in known or _is_open(known[other])]
        notes += _warnings(task, own[task])
    starts, length, path = timing({task.id: effort.days for task, effort in left.items()}, after)
    by_id, critical = {task.id: task for task in left}, set(path)
    in_order = ((by_id[name], start) for name, start in starts.items())
    scheduled = [
        _scheduled(task, own[task], left[task], start, after[task.id], task.id in critical) for task, start in in_order
    ]
    return Schedule(group, length, round(sum(effort.days for effort in left.values()), 3), path, scheduled, notes)


def chart_of(made: Schedule, view: str) -> str:
    """Draw the schedule; `view` is `html` or `mermaid`."""
    if view == "mermaid":
        return _as_mermaid(made, date.today()) + "\n"

    return draw_html(_as_document(made, date.today()))


def days(amount: float) -> str:
    return f"{amount:g} {'day' if amount == 1 else 'days'}"


def headline(schedule: Schedule) -> str:
    return f"Done in {days(schedule.days)} side by side, or in {days(schedule.effort_days)} one after another."


def legend(schedule: Schedule) -> str:
    """Explain each kind of estimate that occurs in the schedule."""
    sizes = ", ".join(f"{name} {days(length)}" for name, length in SIZES.items())
    meanings = {
        EffortBasis.BRIEF: "Brief: as its `effort` says.",
        EffortBasis.PLAN: f"Plan: an assumed {days(DAYS_A_STAGE)} for each stage that is left.",
        EffortBasis.CANDIDATE: f"Candidate: the size that the agents gave it ({sizes}).",
        EffortBasis.ASSUMED: f"Assumed: nothing is known, so {days(ASSUMED_DAYS)}. A brief can say `effort: 3d`.",
    }
    used = {entry.effort_basis for entry in schedule.tasks}
    return " ".join(words for basis, words in meanings.items() if basis in used)


def _is_open(manifest: TaskManifest) -> bool:
    return manifest.work_status is not WorkStatus.DONE


def _other_groups(own: Mapping[TaskFiles, TaskManifest]) -> dict[TaskFiles, TaskManifest]:
    """The tasks outside the group, since one of their briefs may say that it blocks a task inside."""
    others = {}
    for task in task_folders(next(iter(own)).project) if own else ():
        if task not in own and not task.is_review:
            with suppress(Refused):
                others[task] = read_task(task)
    return others


def _waiting_note(task: TaskFiles, other: TaskFiles) -> str:
    return f"{task.id} also waits for {other.group}:{other.id}, which is not in this schedule."


def _warnings(task: TaskFiles, manifest: TaskManifest) -> Iterator[str]:
    if manifest.work_status is WorkStatus.BLOCKED:
        yield f"{task.id} is marked as blocked, and is scheduled as if it were not."
    for link in manifest.related:
        if link.relation == DEPENDENCY[0] and not tasks_named(task.project, link.task):
            yield f"{task.id} depends on “{one_line(link.task, 60)}”, and there is no such task."


def _scheduled(
    task: TaskFiles, manifest: TaskManifest, effort: Estimate, start: float, after: list[str], critical: bool
) -> ScheduledTask:
    return ScheduledTask(
        task_key=task.key,
        task_id=task.id,
        title=manifest.title,
        work_status=manifest.work_status,
        depends_on=after,
        effort_days=effort.days,
        effort_basis=effort.basis,
        start_day=start,
        end_day=round(start + effort.days, 3),
        critical=critical,
    )


def _effort(task: TaskFiles, manifest: TaskManifest, notes: list[str]) -> Estimate:
    stated = _stated_effort(task, manifest)
    if stated and days_in(stated) is None:
        notes.append(
            f"The effort “{one_line(stated, 40)}” of {task.id} was not understood; write 4h, 2d, 1w or medium."
        )
    by_agents = manifest.registration_source == "follow-up" and stated in SIZES
    return estimate(stated, _stages_left(task, manifest), by_agents=by_agents)


def _stated_effort(task: TaskFiles, manifest: TaskManifest) -> str | None:
    """The brief's `effort`, from the user's own file if there is one, so that an edit counts without a new run."""
    own = task.project.root / manifest.brief_path if manifest.brief_path else task.brief
    text = read_text(own if own.is_file() else task.brief, "the brief")
    return split_front_matter(text, [])[0].first("effort") if "effort" in text.lower() else None


def _stages_left(task: TaskFiles, manifest: TaskManifest) -> int | None:
    for run in reversed(manifest.runs):
        if run.published and not run.abandoned and run.task_type == _PLANNING:
            with keys_of(task.run(run.task_type, run.seq).record) as record:
                if plan := record.get("implementationPlanning"):
                    return _unfinished(plan["stages"], finished_keys(task))
    return None


def _unfinished(stages: list[object], finished: set[str]) -> int:
    if not finished:
        return len(stages)

    return sum(key not in finished for key in stage_keys(list(map(Stage.model_validate, stages))).values())


def _as_mermaid(schedule: Schedule, today: date) -> str:
    """Draw a Gantt chart. Mermaid needs dates, so it starts today and lets every day be a working day."""
    numbers = {entry.task_id: number for number, entry in enumerate(schedule.tasks, 1)}
    lines = ["gantt", f"title {_label(schedule.group)}", "dateFormat YYYY-MM-DD", "axisFormat %d %b", "todayMarker off"]
    for entry in schedule.tasks:
        number, guess = numbers[entry.task_id], " (assumed)" * (entry.effort_basis is EffortBasis.ASSUMED)
        start = "after " + " ".join(f"t{numbers[name]}" for name in entry.depends_on) if entry.depends_on else today
        hours = max(round(24 * entry.effort_days), 1)  # Mermaid would round a part of a day
        # The number comes first, so that no name is read as one of Mermaid's keywords.
        name = f"{number}. {_label(entry.task_id)}{guess}"
        lines.append(f"{name} :{'crit, ' * entry.critical}t{number}, {start}, {hours}h")
    return "\n    ".join(lines)


def _as_document(schedule: Schedule, today: date) -> Document:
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
            Callout("Not in these figures", [Verbatim(note) for note in schedule.notes]),
        ],
        body=[Section("Chart", [chart]), Section("Tasks", [table, Paragraph(legend(schedule), quiet=True)])],
    )


def _bar(entry: ScheduledTask) -> Bar:
    note = f"{entry.start_day:g}–{entry.end_day:g}" + ", assumed" * (entry.effort_basis is EffortBasis.ASSUMED)
    return Bar(
        Verbatim(entry.task_id), entry.effort_days, entry.start_day, note, "warn" if entry.critical else "neutral"
    )


def _row(entry: ScheduledTask) -> list[list[Mono | Verbatim | Badge]]:
    return [
        [Mono(entry.task_id), Verbatim(one_line(entry.title, 120)), *[Badge("critical", "warn")] * entry.critical],
        [Verbatim(entry.work_status)],
        [Verbatim(", ".join(entry.depends_on))],
        [Verbatim(f"{days(entry.effort_days)} ({entry.effort_basis})")],
    ]


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]", "-", name)
