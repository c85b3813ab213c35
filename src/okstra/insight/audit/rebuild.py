"""Rebuilding a run's record from its raw answers, to compare it with the one that was published.

It calls nobody, runs nothing and writes nothing: the journal gives the answers, and the record the questions.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from pathlib import Path
from typing import Any, NoReturn

from okstra.agents.dispatcher import Replay
from okstra.crosscheck.context import Run
from okstra.crosscheck.convergence.replay import differences
from okstra.crosscheck.progress import Progress
from okstra.insight.audit.checks import AuditCheck, Fault, altered_files
from okstra.model.base import Model, replace
from okstra.model.calls import ROUTE
from okstra.model.code import WorktreeState
from okstra.model.errors import Damaged, Failed, Paused, Refused
from okstra.model.events import Checkpoint, Event, LoggedEvent
from okstra.model.manifest import RunManifest, TeamState
from okstra.model.questions import Question, key_of
from okstra.report.record import Record
from okstra.run.drive import WORKPLACE, assembled
from okstra.run.phase import Phase, load_phase
from okstra.run.publish import record_of
from okstra.run.translate import translate
from okstra.store.files import read_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs
from okstra.store.settings import with_definitions
from okstra.workspace.worktrees import Worktree
from okstra.workspace.worktrees.registry import Reservation


class CodeGone(Refused):
    """The commit that a run worked on cannot be read any more."""


async def rebuild(files: RunFiles, manifest: RunManifest, record: Record) -> list[Fault]:
    first, progress = files.task.run(files.task_type, manifest.first_seq), _CheckpointRecorder(files)
    agents = Replay(first, until=record.header.created_at, reported=record.execution_status)
    try:
        rebuilt = await _replayed_record(files, manifest, record, agents, progress)
    except (Failed, Paused) as error:
        stopped = Fault(AuditCheck.RECORD, f"The raw answers lead to no record at all. {error.problem}")
        return [*altered_files(first, agents.outcomes()), *(list(_unanswered(agents)) or [stopped])]
    found = differences(_comparable(files.record.read_bytes(), files), _comparable(rebuilt.model_dump_json(), files))
    return [
        *altered_files(first, agents.outcomes()),
        *_missing_checkpoints(files, record, progress.passed),
        # After a call that was never made, nearly everything differs.
        *(list(_unanswered(agents)) or [Fault(AuditCheck.RECORD, text) for text in found]),
    ]


class _CheckpointRecorder(Progress):
    """Only remembers the checkpoints that the flow passes."""

    def __init__(self, files: RunFiles) -> None:
        super().__init__(files, watcher=lambda event: None)
        self.passed: list[Checkpoint] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Checkpoint):
            self.passed.append(event)

    def poll(self, *, about_to_start: int = 0) -> None:
        self.checkpoint("phase-5-poll")

    def keep(self, name: str, state: Model) -> None:
        return


class _RecordedQuestions(QuestionLedger):
    """The questions as they stood in the record, without the answers that came after it."""

    def __init__(self, task: TaskFiles, questions: Sequence[Question]) -> None:
        super().__init__(task)
        self._ids = {question.key: question.id for question in super().all()}
        self._by_key = {question.key: question for question in questions}

    def all(self) -> list[Question]:
        return list(self._by_key.values())

    def enter(self, questions: Sequence[Question]) -> list[Question]:
        for question in questions:
            key = key_of(question)
            self._by_key.setdefault(key, replace(question, id=self._ids.get(key, key), key=key))
        return [self._by_key[key] for key in dict.fromkeys(map(key_of, questions))]

    def change(self, changed: Callable[[list[Question]], Sequence[Question]]) -> None:
        return


class _DescribedWorktree(Worktree):
    """A worktree of which only the description is left. Whatever was done in it is in the journal."""

    def __init__(self, task: TaskFiles, workplace: WorktreeState) -> None:
        path = Path(workplace.roots[0])
        super().__init__(
            task, Reservation(kind="read-only", task_key=task.key, project_root=task.project.root, path=path)
        )
        self._workplace = workplace
        self.notes += workplace.notes

    @property
    def roots(self) -> list[str]:
        return self._workplace.roots

    @property
    def commit(self) -> str:
        return self._workplace.commit

    def _refuse(self, commit: str | None = None) -> NoReturn:
        raise Failed("A step that the journal does not cover needs the worktree.", "This is a fault in okstra.")

    restore = changes = private_copy = _changed = _tracked = _refuse


def _replayed(
    phase: Phase, files: RunFiles, manifest: RunManifest, record: Record, agents: Replay, progress: _CheckpointRecorder
) -> AbstractAsyncContextManager[Run]:
    inputs = read_inputs(files.task, manifest)
    worktree = _DescribedWorktree(files.task, read_model(files.state(WORKPLACE), WorktreeState))
    questions = _RecordedQuestions(files.task, [*inputs.questions, *record.clarification_items])
    briefing = phase.briefing(inputs, manifest.options, with_definitions(manifest.settings))
    return assembled(
        files, manifest, briefing, worktree=worktree, agents=agents, progress=progress, questions=questions, user=None
    )


async def _replayed_record(
    files: RunFiles, manifest: RunManifest, record: Record, agents: Replay, progress: _CheckpointRecorder
) -> Record:
    phase = load_phase(manifest.task_type)
    try:
        async with _replayed(phase, files, manifest, record, agents, progress) as run:
            conclusion = await phase.execute(run)
            await translate(run, phase, conclusion)
            return record_of(run, conclusion)
    except Damaged:
        raise
    except Refused as error:
        raise CodeGone(error.problem) from error


def _unanswered(agents: Replay) -> Iterator[Fault]:
    """Report the first call that the journal cannot answer. The later ones follow from it."""
    for call in agents.unknown()[:1]:
        yield Fault(
            AuditCheck.ANSWER,
            f"The journal has no readable answer of {call.worker.id} to the {call.step} call that the earlier answers "
            "lead to. An answer or an input was edited or removed.",
        )


def _comparable(text: str | bytes, files: RunFiles) -> Any:
    """Parse a record without what depends on the moment: its date, reuse of calls and the task's shortest name."""
    record = json.loads(text)
    del record["header"]["createdAt"]
    verdict = record["finalVerdict"]
    for advice in verdict.keys() & {"nextStep", "nextReason"}:
        verdict[advice] = verdict[advice].replace(files.task.key, files.task.id)
    for call in record.get("executionStatus", []):
        call.pop("reused", None)
    return record


def _missing_checkpoints(files: RunFiles, record: Record, passed: Iterable[Checkpoint]) -> Iterator[Fault]:
    events = (entry.event for entry in Ledger(files.events, LoggedEvent))
    logged = [_name(event) for event in events if isinstance(event, Checkpoint)]
    known = {*logged, *(name.partition(" ")[0] for name in logged)}
    own_calls = (call for call in record.execution_status if not call.superseded and call.call != ROUTE)
    collected = (f"phase-5-collect worker={call.worker}" for call in own_calls)
    for name in ("phase-1-intake", *map(_name, passed), *collected, "phase-7-persist", *_closing(files)):
        if name not in known:
            yield Fault(AuditCheck.CHECKPOINT, f"The event log lacks the checkpoint `{name}`.")


def _name(checkpoint: Checkpoint) -> str:
    """Name a checkpoint with its first word, which says whose or which round's it is."""
    return " ".join([checkpoint.id, *checkpoint.words.split()[:1]])


def _closing(files: RunFiles) -> tuple[str, ...]:
    """The closing checkpoints to expect: none if the run was stopped after it had written its record."""
    with suppress(Damaged):
        if read_model(files.state("team-state"), TeamState).complete:
            return ("phase-7-teardown", "complete")
    return ()
