"""The list of tasks and a task's own page, in the report's blocks and so in its design."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from okstra.app.liveness import Pulse
from okstra.app.recap import Recap
from okstra.app.tasks import next_step_of
from okstra.hosts.web.links import Links
from okstra.model import blocks as b
from okstra.model.plan_record import PLANNING
from okstra.model.questions import Question
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.report.sections.questions import decisions, questions_of
from okstra.report.words import dotted, unslugged
from okstra.rules.text import counted, duration, one_line
from okstra.store.catalog import Catalog, Listing, short_name
from okstra.store.layout import Project, TaskFiles

_TONES: dict[str, b.Tone] = {
    "completed": "good",
    **dict.fromkeys(("running", "queued", "not-run"), "neutral"),
    **dict.fromkeys(("failed", "error", "timeout", "needs attention"), "bad"),
}


def is_running(listing: Listing) -> bool:
    return bool(listing.latest and listing.latest.outcome is RunOutcome.RUNNING)


def tasks_page(project: Project, catalog: Catalog, links: Links) -> b.Document:
    groups: dict[str, list[Listing]] = {"Waiting for you": [], "Tasks": [], "Reviews": []}
    for listing in catalog.tasks:
        title = "Waiting for you" if _wants(listing) else "Reviews" if listing.task.is_review else "Tasks"
        groups[title].append(listing)
    first = b.Command("Start one", 'okstra run "what goes wrong"')
    skipped = b.Notice("Skipped", [b.Verbatim(each.problem) for each in catalog.unreadable])
    return b.Document(
        kind="tasks",
        task_key=project.id,
        date=_when(datetime.now()),
        subject=str(project.root),
        headline=_counts(catalog),
        opening=[skipped if catalog.tasks or catalog.unreadable else first],
        body=[b.Section(title, [_task_table(listings, links)]) for title, listings in groups.items()],
    )


def _counts(catalog: Catalog) -> str:
    kinds = Counter("review" if each.task.is_review else "task" for each in catalog.tasks)
    nothing = "No task could be read" if catalog.unreadable else "No task yet"
    return " and ".join(counted(kinds[kind], kind) for kind in ("task", "review") if kinds[kind]) or nothing


def task_page(
    listing: Listing, recap: Recap, calls: Sequence[Pulse], questions: Sequence[Question], links: Links
) -> b.Document:
    task = listing.task
    return b.Document(
        kind="review" if task.is_review else "task",
        task_key=task.key,
        date=_when(datetime.now()),
        subject=unslugged(listing.latest.task_type) if listing.latest else "",
        headline=one_line(listing.title, 200),
        badges=[_standing(listing)],
        opening=[
            b.Paragraph(b.Verbatim(listing.latest.headline if listing.latest else "")),
            b.Paragraph(dotted([*_report_to_read(listing, recap.runs, links), [b.Link("All tasks", links.home)]])),
            _what_to_type(listing),
        ],
        body=[
            questions_of(task.key, questions),
            b.Section("Calls", [_call_table(calls)]),
            b.Section("Runs", [_run_table(task, recap.runs, links)]),
            decisions(recap.decisions),
        ],
    )


def _what_to_type(listing: Listing) -> b.Command:
    if is_running(listing):
        return b.Command("To stop it", f"okstra cancel {short_name(listing.task)}", "This page follows the run.")
    return b.Command("Next", *next_step_of(listing))


def _report_to_read(listing: Listing, runs: Sequence[RunEntry], links: Links) -> list[list[b.Span]]:
    """A plan is approved on its own report, where the user sees what is being signed, even after a side track."""
    words = "Read the report"
    if listing.awaiting_approval:
        words, runs = "Read the plan, and approve it", [run for run in runs if run.task_type == PLANNING]
    latest = (listing.task.run(run.task_type, run.seq) for run in runs[-1:] if run.published)
    return [[b.Link(words, links.report(files))] for files in latest]


def _task_table(listings: Sequence[Listing], links: Links) -> b.Table:
    rows: list[list[b.Inline]] = [
        [
            b.Link(one_line(each.title, 120) or each.task.id, links.task(each.task)),
            b.Mono(each.task.id),
            unslugged(each.latest.task_type) if each.latest else "",
            _standing(each),
        ]
        for each in listings
    ]
    return b.Table(["Title", "Id", "Latest run", "State"], rows)


def _call_table(calls: Sequence[Pulse]) -> b.Table:
    rows: list[list[b.Inline]] = [
        [
            b.Verbatim(call.worker),
            b.Verbatim(call.step),
            b.Verbatim(call.model),
            _state(call.state),
            b.Verbatim(duration(1000 * call.elapsed_seconds) if call.elapsed_seconds else ""),
            b.Verbatim(one_line(call.activity, 160)),
        ]
        for call in calls
    ]
    return b.Table(["Worker", "Step", "Model", "State", "Time", "Activity"], rows)


def _run_table(task: TaskFiles, runs: Sequence[RunEntry], links: Links) -> b.Table:
    rows: list[list[b.Inline]] = [
        [
            f"{unslugged(run.task_type)} {run.seq}" + ("" if run.stage is None else f", stage {run.stage}"),
            _when(run.started_at),
            _state(run.result),
            b.Link("Report", links.report(task.run(run.task_type, run.seq))) if run.published else "",
        ]
        for run in reversed(runs)
    ]
    return b.Table(["Run", "Started", "Outcome", ""], rows)


def _wants(listing: Listing) -> str:
    return "needs your answer" if listing.open_questions else "needs your approval" * listing.awaiting_approval


def _standing(listing: Listing) -> b.Badge:
    if wanted := _wants(listing):
        return b.Badge(wanted, "warn")
    return _state(listing.latest.result) if listing.latest else b.Badge("not run yet")


def _state(word: str) -> b.Badge:
    return b.Badge(unslugged(word), _TONES.get(word, "warn"))


def _when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
