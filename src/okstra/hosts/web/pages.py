"""The list of tasks, and the page of one task."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from okstra.hosts.web.present import Links, Present, what_now
from okstra.hosts.web.reports import as_it_stands
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.report.blocks import (
    Badge,
    Callout,
    CommandLine,
    Diff,
    Document,
    Facts,
    Inline,
    Link,
    Mono,
    Paragraph,
    Section,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.record import Record
from okstra.report.sections.findings import findings_table
from okstra.report.sections.questions import decisions, questions_of
from okstra.report.sections.verdict import caveats
from okstra.report.words import by_weight, unslugged
from okstra.run.answers import open_questions
from okstra.run.phase import load_phase
from okstra.run.published import read_record
from okstra.run.status import FIXABLE, state_of
from okstra.store.catalog import Catalog, Listing
from okstra.store.layout import Project, TaskFiles
from okstra.tasks.history import recap
from okstra.tasks.liveness import WorkerHealth
from okstra.text import clock, counted, duration, one_line

_TONES: dict[str, Tone] = {
    **dict.fromkeys(("completed", "running", "queued", "not-run"), "neutral"),
    **dict.fromkeys(("failed", "error", "timeout", "needs attention"), "bad"),
}


def tasks_page(project: Project, catalog: Catalog, links: Links) -> Document:
    groups: dict[str, list[list[Inline]]] = {"Waiting for you": [], "Tasks": [], "Reviews": []}
    for listing in catalog.tasks:
        state = state_of(listing)
        title = "Waiting for you" if state.awaits_user else "Reviews" if listing.task.is_review else "Tasks"
        groups[title].append([*_row(listing, links), Badge(state.words, state.tone)])
    first = CommandLine("Start one", 'okstra run "what goes wrong"')
    skipped = Callout("Skipped", [Verbatim(each.problem) for each in catalog.unreadable])
    return Document(
        kind="Tasks",
        task_key=project.id,
        date=_last_change(catalog.tasks),
        subject=str(project.root),
        headline=_counts(catalog),
        opening=[skipped if catalog.tasks or catalog.unreadable else first],
        body=[Section(title, [Table(["Title", "Latest run", "State"], rows)]) for title, rows in groups.items()],
    )


def _row(listing: Listing, links: Links) -> list[Inline]:
    task = listing.task
    title = Link(one_line(listing.title, 120) or task.id, links.task(task))
    return [[title, Mono(task.id)], unslugged(listing.latest.task_type) if listing.latest else ""]


def _last_change(listings: Sequence[Listing]) -> str:
    return max((clock(datetime.fromisoformat(each.updated_at)) for each in listings), default="")


def _counts(catalog: Catalog) -> str:
    kinds = Counter("review" if each.task.is_review else "task" for each in catalog.tasks)
    nothing = "No task could be read" if catalog.unreadable else "No task yet"
    return " and ".join(counted(kinds[kind], kind) for kind in ("task", "review") if kinds[kind]) or nothing


def task_page(now: Present, calls: Sequence[WorkerHealth], links: Links) -> Document:
    """A task's page: its state, its calls while it runs, and what its latest report found or changed."""
    task, latest, history, questions = now.task, now.listing.latest, recap(now.task), open_questions(now.task)
    ended, files = bool(latest and latest.published and not now.activity), now.latest_report()
    record = files and as_it_stands(files, read_record(files.record))
    return Document(
        kind="Review" if task.is_review else "Task",
        task_key=task.key,
        date=_last_change([now.listing]),
        subject=f"Latest run: {unslugged(latest.task_type)}" if latest else "",
        headline=one_line(now.listing.title, 200),
        badges=[now.badge],
        opening=[
            Paragraph(Link("All tasks", links.home), quiet=True),
            _verdicts(history.runs if ended else []),
            *what_now(now, links, questions=[each.id for each in questions]),
            *(caveats(record) if record and ended else []),
        ],
        body=[
            questions_of(task.key, questions),
            Section("Calls", [] if ended else [_call_table(calls)]),
            *(_result(record) if record else []),
            Section("Runs", [_run_table(task, history.runs, links)]),
            decisions(history.decisions),
        ],
        cards_at=links.report(files) if files else "",
    )


def _verdicts(runs: Sequence[RunEntry]) -> Facts:
    """The last run's conclusion. A hand-off judges nothing, so the verification that it rests on comes first."""
    handed_off = bool(runs) and runs[-1].task_type == "release-handoff"
    verified = [run for run in runs if handed_off and run.task_type == "final-verification" and run.published]
    return Facts(
        [(unslugged(run.task_type).capitalize(), Verbatim(run.headline)) for run in (*verified[-1:], *runs[-1:])]
    )


def _result(record: Record) -> list[Section]:
    """A report's diff and a list of its findings. Their buttons stay in the report, where an id keeps its meaning."""
    header, checked = record.header, record.cross_verification
    sections = [part for part in load_phase(header.task_type).section(record) if isinstance(part, Section)]
    change = next((part.blocks for part in sections if any(isinstance(each, Diff) for each in part.blocks)), [])
    shown, lesser = by_weight(checked.in_view if change or header.task_type in FIXABLE else [])
    title = f"Findings of {unslugged(header.task_type)} {header.seq}"
    return [
        Section(title, [findings_table([*shown, *lesser], checked, {})]),
        Section("The change", change),
    ]


def _call_table(calls: Sequence[WorkerHealth]) -> Table:
    rows: list[list[Inline]] = [
        [
            Verbatim(call.worker),
            Verbatim(call.step + (f", stage {call.stage}" if call.stage else "")),
            Verbatim(call.model),
            _state_badge(call.state),
            Verbatim(duration(1000 * call.elapsed_seconds) if call.elapsed_seconds else ""),
            Verbatim(one_line(call.activity, 160)),
        ]
        for call in calls
    ]
    return Table(["Worker", "Step", "Model", "State", "Time", "Activity"], rows)


def _run_table(task: TaskFiles, runs: Sequence[RunEntry], links: Links) -> Table:
    def row(run: RunEntry) -> list[Inline]:
        name = f"{unslugged(run.task_type)} {run.seq}" + ("" if run.stage is None else f", stage {run.stage}")
        waited = run.outcome is RunOutcome.WAITING and run is not runs[-1]
        return [
            Link(name, links.report(task.run(run.task_type, run.seq))) if run.published else name,
            Verbatim(clock(run.started_at)),
            Badge("waited") if waited else _state_badge(run.result),
            Verbatim(one_line(run.headline, 160)),
        ]

    return Table(["Run", "Started", "Outcome", "Result"], list(map(row, reversed(runs))))


def _state_badge(word: str) -> Badge:
    return Badge(unslugged(word), _TONES.get(word, "warn"))
