"""A task at this moment, as the top of each of its pages shows it: its state, and the button for what is awaited."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

from okstra.hosts.web.actions import CAPS, is_acting, is_asking, stamp_of
from okstra.model.task import RunEntry
from okstra.model.words import Mending, RunOutcome
from okstra.planning.records import PLANNING
from okstra.report.blocks import (
    Action,
    Badge,
    Block,
    ButtonLink,
    Callout,
    CommandLine,
    Input,
    Link,
    Paragraph,
    Verbatim,
)
from okstra.report.words import unslugged
from okstra.run.status import NextStep, State, next_step_of, question_at_the_terminal, state_of
from okstra.store.catalog import Listing, listing_of, short_name
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_manifest
from okstra.store.tasks import read_task
from okstra.tasks.liveness import own_activity
from okstra.tasks.show import exchanges_of
from okstra.text import one_line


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


@dataclass(frozen=True)
class Present:
    """All that can change on a task's pages follows from this, so a page is drawn again only when this differs."""

    stamp: str
    listing: Listing
    runs: Sequence[RunEntry]
    state: State
    step: NextStep
    activity: str
    """What okstra is doing; empty while no command is at work on the task."""
    asking: bool
    """A question is being answered, or an action, which may be one, is being begun."""
    answers: int

    @property
    def task(self) -> TaskFiles:
        return self.listing.task

    @property
    def badge(self) -> Badge:
        return Badge(self.state.words, self.state.tone)

    def latest_report(self, task_type: str | None = None) -> RunFiles | None:
        published = (run for run in reversed(self.runs) if run.published and task_type in (None, run.task_type))
        return next((self.task.run(run.task_type, run.seq) for run in published), None)


def present_of(task: TaskFiles) -> Present:
    stamp = stamp_of(task)  # first, so that a change while the rest is read leaves it outdated, and never too new
    asking, listing = is_acting(task) or is_asking(task), listing_of(task)
    state, step, answers = state_of(listing), next_step_of(listing), len(list(exchanges_of(task)))
    return Present(stamp, listing, read_task(task).runs, state, step, own_activity(task), asking, answers)


def what_now(now: Present, links: Links, here: RunFiles | None = None, questions: Collection[str] = ()) -> list[Block]:
    """What is going on or what comes next, with its button. The page is the report of `here`, and has `questions`."""
    if now.activity and not question_at_the_terminal(now.listing):
        doing = Callout("Okstra is at work", [Verbatim(one_line(now.activity, 300))], "neutral")
        return [doing, CommandLine("To stop it", f"okstra cancel {short_name(now.task)}")]
    buttons = [] if now.activity else list(_actions(now))
    awaited = Paragraph(list(_awaited(now, links, here, questions)))
    return [_stopped(now), CommandLine("Next", *now.step), *buttons, awaited]


def _stopped(now: Present) -> Callout:
    latest, title, why = now.listing.latest, "", ""
    if latest and not latest.published and now.step.verb == "resume":
        died = latest.outcome is RunOutcome.INTERRUPTED and now.runs[-1].outcome is RunOutcome.RUNNING
        title = "The run has died" if died else "The run is paused" if now.state.awaits_user else "The run has stopped"
        why = latest.headline or ("Its process is gone. What it paid for is kept." if died else "It was cancelled.")
    return Callout(title, [Verbatim(why)], "warn" if now.state.awaits_user else "bad")


def _awaited(now: Present, links: Links, here: RunFiles | None, questions: Collection[str]) -> Iterator[Link]:
    """Link to the question that is awaited, and to the report that the user has not seen."""
    for first in now.listing.open_questions[:1] if now.step.verb == "answer" else []:
        yield ButtonLink(f"Answer {first}", f"{'' if first in questions else links.task(now.task)}#{quote(first)}")
    approves = now.step.verb == "approve"
    report = now.latest_report(PLANNING if approves else None)
    if report is None or report == here:
        return
    words = "Read the plan, and approve it" if approves else "Read the latest report" if here else "Read the report"
    yield (ButtonLink if now.step.verb in ("approve", "report", "show") else Link)(words, links.report(report))


def _actions(now: Present) -> Iterator[Action]:
    latest, step = now.listing.latest, now.step
    verb = "apply" if step.verb == "fix" and latest and latest.mending is Mending.READY else step.verb
    labels = {
        "next": f"Start {unslugged(now.listing.next_phase or 'the first phase')}",
        "resume": "Resume the run",
        "revise": "Have the plan changed",
        "review": "Review your files again",
        "fix": "Make the fix",
        "apply": "Apply the fix",
    }
    needs_another_model = verb == "resume" and latest and latest.refused_workers
    if verb in labels and not needs_another_model:
        inputs = _caps(now) if verb == "resume" else []
        yield Action(labels[verb], step.command, verb=verb, seen=now.stamp, inputs=inputs, awaited=True)
    if verb == "fix" and now.listing.next_phase:
        yield Action(labels["next"], f"okstra next {short_name(now.task)}", verb="next", seen=now.stamp)


def _caps(now: Present) -> list[Input]:
    """The caps of a paused run, which would pause it again unless they are raised."""
    latest = now.listing.latest
    if latest is None or latest.published or latest.outcome is not RunOutcome.WAITING:
        return []
    settings = read_manifest(now.task.run(latest.task_type, latest.seq)).settings
    return [Input(name, label, f"{cap:g}") for name, label in CAPS.items() if (cap := getattr(settings, name))]
