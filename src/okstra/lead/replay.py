"""A run that is only gone through again. It calls nobody, runs nothing and writes nothing.

The journal gives its answers, and the record says how its questions stood.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NoReturn

from okstra.agents.dispatcher import Replay
from okstra.lead.phase import Phase
from okstra.lead.prepare import WORKPLACE, Means, run_with
from okstra.lead.progress import Progress
from okstra.lead.run import Run
from okstra.model.base import Model
from okstra.model.code import Workplace
from okstra.model.errors import Failed
from okstra.model.events import Checkpoint, Event
from okstra.model.manifest import RunManifest
from okstra.model.questions import Question
from okstra.model.record import Record
from okstra.rules.questions import key_of
from okstra.store.files import read_model
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_inputs
from okstra.store.settings import with_definitions
from okstra.workspace.worktrees import Worktree


class Retraced(Progress):
    """Only remembers the checkpoints that the flow passes."""

    def __init__(self) -> None:
        self.passed: list[Checkpoint] = []

    def __call__(self, event: Event) -> None:
        if isinstance(event, Checkpoint):
            self.passed.append(event)

    def poll(self, *, about_to_start: int = 0) -> None:
        self.checkpoint("phase-5-poll")

    def keep(self, name: str, state: Model) -> None:
        return


def replayed(
    phase: Phase, files: RunFiles, manifest: RunManifest, record: Record, agents: Replay, progress: Retraced
) -> AbstractAsyncContextManager[Run]:
    inputs = read_inputs(files.task, manifest)
    worktree = _Gone(read_model(files.state(WORKPLACE), Workplace))
    questions = _AsTheyStood(files.task, [*inputs.questions, *record.clarification_items])
    means = Means(with_definitions(manifest.settings), worktree, agents, progress, questions, user=None)
    return run_with(means, phase, files, manifest, inputs)


class _AsTheyStood(QuestionLedger):
    """Answers that came after the record are not seen."""

    def __init__(self, task: TaskFiles, questions: Sequence[Question]) -> None:
        self._ids = {question.key: question.id for question in QuestionLedger(task).all()}
        self._by_key = {question.key: question for question in questions}

    def all(self) -> list[Question]:
        return list(self._by_key.values())

    def enter(self, questions: Sequence[Question]) -> list[Question]:
        for question in questions:
            key = key_of(question)
            self._by_key.setdefault(key, question.but(id=self._ids.get(key, key), key=key))
        return [self._by_key[key] for key in dict.fromkeys(map(key_of, questions))]

    def change(self, changed: Callable[[list[Question]], Sequence[Question]]) -> None:
        return


class _Gone(Worktree):
    """A worktree of which only the description is left. Whatever was done in it is in the journal."""

    def __init__(self, workplace: Workplace) -> None:
        self._workplace = workplace
        self.path, self.notes = Path(workplace.roots[0]), workplace.notes

    @property
    def roots(self) -> list[str]:
        return self._workplace.roots

    @property
    def commit(self) -> str:
        return self._workplace.commit

    def _refuse(self, commit: str | None = None) -> NoReturn:
        raise Failed("A step that the journal does not cover needs the worktree.", "This is a fault in okstra.")

    restore = changes = private_copy = _changed = _tracked = _refuse
