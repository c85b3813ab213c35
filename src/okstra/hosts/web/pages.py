"""The local site's two pages, the list of tasks and one task, and the links between them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import quote

from okstra.model.questions import Question
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.planning.records import PLANNING
from okstra.report.blocks import (
    Badge,
    Callout,
    CommandLine,
    Document,
    Inline,
    Link,
    Mono,
    Paragraph,
    Section,
    Span,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.sections.questions import decisions, questions_of
from okstra.report.words import clock, dotted, unslugged
from okstra.run.status import next_step_of
from okstra.store.catalog import Catalog, Listing, short_name
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.tasks.history import Recap
from okstra.tasks.liveness import WorkerHealth
from okstra.text import counted, duration, one_line

_TONES: dict[str, Tone] = {
    "completed": "good",
    **dict.fromkeys(("running", "queued", "not-run"), "neutral"),
    **dict.fromkeys(("failed", "error", "timeout", "needs attention"), "bad"),
}


@dataclass(frozen=True)
class Links:
    """The site's addresses, each of which carries the token."""

    token: str

    @property
    def home(self) -> str:
        return self._to()

    def task(self, task: TaskFiles) -> str:
        return self._to("tasks", task.group, task.id)

    def report(self, run: RunFiles) -> str:
        return self._to("tasks", run.task.group, run.task.id, run.task_type, str(run.seq))

    def _to(self, *parts: str) -> str:
        return f"/{'/'.join(quote(part, safe='') for part in parts)}?token={self.token}"


def is_running(listing: Listing) -> bool:
    return bool(listing.latest and listing.latest.outcome is RunOutcome.RUNNING)


def tasks_page(project: Project, catalog: Catalog, links: Links) -> Document:
    groups: dict[str, list[Listing]] = {"Waiting for you": [], "Tasks": [], "Reviews": []}
    for listing in catalog.tasks:
        title = "Waiting for you" if _needed_from_user(listing) else "Reviews" if listing.task.is_review else "Tasks"
        groups[title].append(listing)
    first = CommandLine("Start one", 'okstra run "what goes wrong"')
    skipped = Callout("Skipped", [Verbatim(each.problem) for each in catalog.unreadable])
    return Document(
        kind="tasks",
        task_key=project.id,
        date=clock(datetime.now()),
        subject=str(project.root),
        headline=_counts(catalog),
        opening=[skipped if catalog.tasks or catalog.unreadable else first],
        body=[Section(title, [_task_table(listings, links)]) for title, listings in groups.items()],
    )


def _counts(catalog: Catalog) -> str:
    kinds = Counter("review" if each.task.is_review else "task" for each in catalog.tasks)
    nothing = "No task could be read" if catalog.unreadable else "No task yet"
    return " and ".join(counted(kinds[kind], kind) for kind in ("task", "review") if kinds[kind]) or nothing


def task_page(
    listing: Listing, recap: Recap, calls: Sequence[WorkerHealth], questions: Sequence[Question], links: Links
) -> Document:
    task = listing.task
    return Document(
        kind="review" if task.is_review else "task",
        task_key=task.key,
        date=clock(datetime.now()),
        subject=unslugged(listing.latest.task_type) if listing.latest else "",
        headline=one_line(listing.title, 200),
        badges=[_task_badge(listing)],
        opening=[
            Paragraph(Verbatim(listing.latest.headline if listing.latest else "")),
            Paragraph(dotted([*_report_to_read(listing, recap.runs, links), [Link("All tasks", links.home)]])),
            _next_command(listing),
        ],
        body=[
            questions_of(task.key, questions),
            Section("Calls", [_call_table(calls)]),
            Section("Runs", [_run_table(task, recap.runs, links)]),
            decisions(recap.decisions),
        ],
    )


def _next_command(listing: Listing) -> CommandLine:
    if is_running(listing):
        return CommandLine("To stop it", f"okstra cancel {short_name(listing.task)}", "This page follows the run.")
    return CommandLine("Next", *next_step_of(listing))


def _report_to_read(listing: Listing, runs: Sequence[RunEntry], links: Links) -> list[list[Span]]:
    """Link to the latest report, or to the plan if one awaits approval, since it is approved on its own report."""
    words = "Read the report"
    if listing.awaiting_approval:
        words, runs = "Read the plan, and approve it", [run for run in runs if run.task_type == PLANNING]
    latest = (listing.task.run(run.task_type, run.seq) for run in runs[-1:] if run.published)
    return [[Link(words, links.report(files))] for files in latest]


def _task_table(listings: Sequence[Listing], links: Links) -> Table:
    rows: list[list[Inline]] = [
        [
            Link(one_line(each.title, 120) or each.task.id, links.task(each.task)),
            Mono(each.task.id),
            unslugged(each.latest.task_type) if each.latest else "",
            _task_badge(each),
        ]
        for each in listings
    ]
    return Table(["Title", "Id", "Latest run", "State"], rows)


def _call_table(calls: Sequence[WorkerHealth]) -> Table:
    rows: list[list[Inline]] = [
        [
            Verbatim(call.worker),
            Verbatim(call.step),
            Verbatim(call.model),
            _state_badge(call.state),
            Verbatim(duration(1000 * call.elapsed_seconds) if call.elapsed_seconds else ""),
            Verbatim(one_line(call.activity, 160)),
        ]
        for call in calls
    ]
    return Table(["Worker", "Step", "Model", "State", "Time", "Activity"], rows)


def _run_table(task: TaskFiles, runs: Sequence[RunEntry], links: Links) -> Table:
    rows: list[list[Inline]] = [
        [
            f"{unslugged(run.task_type)} {run.seq}" + ("" if run.stage is None else f", stage {run.stage}"),
            clock(run.started_at),
            _state_badge(run.result),
            Link("Report", links.report(task.run(run.task_type, run.seq))) if run.published else "",
        ]
        for run in reversed(runs)
    ]
    return Table(["Run", "Started", "Outcome", ""], rows)


def _needed_from_user(listing: Listing) -> str:
    return "needs your answer" if listing.open_questions else "needs your approval" * listing.awaiting_approval


def _task_badge(listing: Listing) -> Badge:
    if wanted := _needed_from_user(listing):
        return Badge(wanted, "warn")
    return _state_badge(listing.latest.result) if listing.latest else Badge("not run yet")


def _state_badge(word: str) -> Badge:
    return Badge(unslugged(word), _TONES.get(word, "warn"))
