"""`okstra ask`: one call about one finding, in a copy of the code that was examined.

A question is no run: it has no record, and the task's manifest never hears of it. All of a task's questions share one
journal, so an answer that was paid for and not yet kept is found again when the same question is repeated.
"""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pydantic import Field

from okstra.agents.capacity import Capacity
from okstra.agents.dispatcher import Dispatcher
from okstra.agents.providers.readiness import refuse_blind_readers
from okstra.agents.redaction import Redactor
from okstra.agents.roster import as_declared, replaced
from okstra.crosscheck.briefing import Briefing, classified_claim
from okstra.crosscheck.context import Run, comparing
from okstra.crosscheck.evidence import Citation
from okstra.crosscheck.findings import Finding
from okstra.crosscheck.progress import Progress
from okstra.crosscheck.vote import cited_diff
from okstra.fix.examined import Examined, kept_snapshot, look_up
from okstra.model.base import Answer, replace
from okstra.model.calls import CallReport, Cause
from okstra.model.errors import Failed, Paused, Refused
from okstra.model.manifest import RunManifest
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.review.records import ReviewInputs
from okstra.run.announce import announcement
from okstra.run.drive import assembled
from okstra.run.machines import refuse_unready_machines, ship_code
from okstra.run.outcome import COMPLETED, of_calls
from okstra.run.phase import load_phase
from okstra.run.session import Session
from okstra.run.start import Preview, refuse_inside_worker, refuse_unpriced
from okstra.store.locks import locked
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.settings import validated, with_definitions
from okstra.tasks.show import Exchange, Shown, exchanges_about, exchanges_of
from okstra.text import first_few, one_line
from okstra.workspace.git.provenance import refuse_planted_links, refuse_tracked_run
from okstra.workspace.git.pruning import leased
from okstra.workspace.threads import entered_in_thread, in_thread

_CAPS = ("max_calls", "max_cost", "timeout")
_LONGEST_QUESTION = 20_000
_EXCHANGES_TOLD = 20


class Reply(Answer):
    answer: str = Field(pattern=r"\S", description="The answer first, then the reasons.")
    evidence: list[Citation] = []
    blocked: str | None = Field(None, description="Why you could not do the work; otherwise null.")

    other_keys = {"evidence": ("citations",)}


@dataclass(frozen=True, kw_only=True)
class AskRequest:
    finding: str
    question: str
    root: Path | None = None
    task: str | None = None
    """The review or task that has the finding; by default the one that was examined last."""
    worker: str | None = None
    """A worker of that run, or `PROVIDER[:MODEL]`; by default one that raised the finding."""
    flags: Mapping[str, object] = field(default_factory=dict)
    """Caps and the deadline, by the settings' field names."""


@dataclass(frozen=True)
class Answered:
    """An exchange, with the finding that it is about and the call that it took."""

    about: Shown
    exchange: Exchange
    call: CallReport

    @property
    def caveats(self) -> list[str]:
        return [each.text for each in of_calls([self.call])]

    def as_json(self) -> dict[str, object]:
        files = self.about.examined.files
        return {
            "outcome": COMPLETED.outcome,
            "taskKey": files.task.key,
            "record": str(files.record),
            "html": str(files.report(".html")),
            "next": self.about.next_step().command,
            "exchange": self.exchange.model_dump(mode="json"),
            "usage": self.call.usage.model_dump(mode="json"),
            "caveats": self.caveats,
        }


@dataclass(frozen=True)
class _Admitted:
    """A question that can be asked. Its manifest is that of the finding's run, with one worker and today's caps."""

    examined: Examined
    finding: Finding
    question: str
    manifest: RunManifest
    briefing: Briefing

    def prompt(self) -> str:
        finding, briefing, reviewed = self.finding, self.briefing, self.examined.target
        changes = briefing.inputs.phase_inputs(ReviewInputs).changes if reviewed else []
        return briefing.prompt(
            "tasks/ask",
            claim=classified_claim(briefing, finding),
            dismissed=finding.dismissed,
            diff=cited_diff([finding.evidence, []], changes),
            exchanges=exchanges_about(self.examined, finding)[-_EXCHANGES_TOLD:],
            commit=self.manifest.snapshot.commit,
            question=self.question,
        )


async def ask(request: AskRequest, session: Session) -> Answered:
    """Put the question to one worker, check what it cites, and keep the exchange with the finding."""
    asked = await in_thread(_admit, request)
    files, finding = asked.examined.files, asked.finding
    await refuse_unready_machines(asked.manifest.roster, asked.manifest.snapshot, asked.briefing.settings)
    busy = Refused(f"Another question about {asked.examined.name} is being answered.", "Wait for it, then ask again.")
    async with entered_in_thread(locked(files.task.lock_for("ask"), busy)), _opened(asked, session) as run:
        call = run.call(run.roster.analysers[0], "ask", await in_thread(asked.prompt), Reply)
        try:
            outcome = await run.agents.ask(call)
        except Paused as pause:
            raise Paused(pause.problem, _how_to_go_on(run.agents.outcomes()[0].report), pause.until) from pause
        if (reply := outcome.answer) is None:
            raise Failed(f"{call.worker.id} gave no answer: {outcome.report.reason}", _how_to_go_on(outcome.report))
        exchange = Exchange(
            task_type=files.task_type,
            seq=files.seq,
            finding_id=finding.finding_id,
            identity=finding.identity,
            commit=run.commit,
            asked_at=datetime.now(UTC),
            question=asked.question,
            worker=call.worker.id,
            answer=reply.answer,
            evidence=await in_thread(run.checker.check_all, reply.evidence, reply.answer),
        )
        exchange = Redactor(run.settings).model(exchange)
        exchanges_of(files.task).append(exchange)
    return Answered(Shown(asked.examined, in_full=True), exchange, outcome.report)


def preview_ask(request: AskRequest) -> Preview:
    """Say what `ask` would do. Nothing is written and nobody is called."""
    asked = _admit(request)
    roster, settings = asked.manifest.roster, asked.briefing.settings
    lines = announcement(roster, 1, settings, [])
    return Preview(asked.manifest.task_key, "ask", roster, 1, lines, Redactor(settings)(asked.prompt()))


def _admit(request: AskRequest) -> _Admitted:
    refuse_inside_worker()
    if not (question := request.question.strip()):
        raise Refused("The question is empty.", 'Put it in quotes: okstra ask F-001 "Can this really happen?"')
    if len(question) > _LONGEST_QUESTION:
        raise Refused(f"The question is longer than {_LONGEST_QUESTION:,} characters.", "Shorten it.")
    examined = look_up(project_at(request.root), [request.finding], request.task)
    if len(examined.findings) > 1:
        ids = first_few([each.finding_id for each in examined.findings])
        raise Refused(f"{one_line(request.finding, 40)} rests on several findings.", f"Ask about one of {ids}.")
    task, finding, manifest = examined.files.task, examined.findings[0], read_manifest(examined.files)
    refuse_planted_links(task.project)
    refuse_tracked_run(task.asks)
    phase, given = load_phase(manifest.task_type), validated(request.flags, "the command line")
    today = phase.current_settings(task, manifest).settings
    caps = {name: getattr(given if name in request.flags else today, name) for name in _CAPS}
    settings = with_definitions(replace(manifest.settings, **caps))
    roster = _one_worker(as_declared(manifest.roster, settings), finding, request.worker, settings)
    # The output of the user's command is in the record, so the command is not run again.
    options = replace(manifest.options, repro=None, directive=None)
    briefing = replace(phase.briefing(read_inputs(task, manifest), options, settings), repro=examined.record.repro)
    return _Admitted(examined, finding, question, replace(manifest, roster=roster, options=options), briefing)


def _one_worker(roster: Roster, finding: Finding, named: str | None, settings: Settings) -> Roster:
    """Choose who answers. Unless the user names another, the code goes only to a worker that has seen it."""
    known = sorted(roster.analysers, key=lambda each: (not each.reads_files, each.id not in finding.raised_by))
    chosen = Roster(analysers=[each for each in known if named in (None, each.id)][:1])
    if named is not None and not chosen.analysers:
        chosen = Roster(analysers=replaced(Roster(analysers=known[:1]), known[0].id, named, settings).analysers)
    refuse_unpriced(chosen, settings)
    refuse_blind_readers(chosen, settings)
    return chosen


@asynccontextmanager
async def _opened(asked: _Admitted, session: Session) -> AsyncIterator[Run]:
    """Set up a copy of the examined code and a dispatcher, and give the run that uses them."""
    task, manifest, settings = asked.examined.files.task, asked.manifest, asked.briefing.settings
    phase, progress = load_phase(manifest.task_type), Progress(task.asks, session.watcher)
    async with AsyncExitStack() as held:
        enter = held.enter_async_context
        await enter(entered_in_thread(leased(task.project, lambda: kept_snapshot(task.project, manifest.snapshot))))
        await in_thread(ship_code, task, manifest.roster, manifest.snapshot, settings)
        worktree = await enter(entered_in_thread(phase.worktree(task, manifest)))
        deadline = settings.timeout or 60 * phase.profile.deadline_minutes
        # A capacity of its own, so that earlier questions do not count against this one's caps.
        agents = Dispatcher(task.asks, settings, worktree, progress, deadline=deadline, capacity=Capacity(settings))
        run = await enter(
            assembled(
                task.asks,
                manifest,
                asked.briefing,
                worktree=worktree,
                agents=agents,
                progress=progress,
                questions=QuestionLedger(task),
                user=None,
            )
        )
        if target := asked.examined.target:
            run, _ = await enter(entered_in_thread(comparing(run, target.base_commit, run.commit)))
        yield run


def _how_to_go_on(call: CallReport) -> str:
    if call.cause is Cause.HAND_OFF:
        return "Have the prompt followed and its answer file written, then give the same command again."
    if call.cause is Cause.CAP:
        return "Ask again with a higher cap."
    return "Ask again, or ask another agent with --worker PROVIDER[:MODEL]."
