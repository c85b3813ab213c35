"""A run under way: all that a step needs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TypeVar

from okstra.agents.dispatcher import Answerer
from okstra.agents.redaction import RedactedFiles, Redactor
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.citations import Checker
from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT
from okstra.crosscheck.progress import Progress
from okstra.model.base import Model, replace
from okstra.model.calls import A, Call, Role
from okstra.model.code import Files
from okstra.model.events import Activity
from okstra.model.manifest import Caveat, Inputs, Profile, RunManifest
from okstra.model.questions import Asking, Channel, Question, QuestionState, User, answer_in_words, answered, waits
from okstra.model.roster import Roster, Worker
from okstra.model.settings import Settings
from okstra.store.layout import RunFiles
from okstra.store.questions import QuestionLedger
from okstra.text import one_line
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.worktrees import Worktree

T = TypeVar("T")
_PROMPT_ONLY = """
You cannot open files, and that is known. Whatever is said above, work from this prompt alone: cite only what it \
shows, and do not call yourself `blocked` for want of the rest.
"""


class RunNotes:
    """The questions and caveats that a run's steps collect for its record. Every copy of a `Run` adds to the same."""

    def __init__(self, caveats: Iterable[Caveat] = ()) -> None:
        self._questions: dict[str, Question] = {}
        self._caveats = list(caveats)

    @property
    def questions(self) -> Sequence[Question]:
        """Those that the run has raised, each as it last stood."""
        return tuple(self._questions.values())

    @property
    def caveats(self) -> Sequence[Caveat]:
        """What the steps found to weaken the result."""
        return tuple(self._caveats)

    def add_questions(self, questions: Iterable[Question]) -> None:
        self._questions |= {question.id: question for question in questions}

    def remove_question(self, question: Question) -> None:
        del self._questions[question.id]

    def add_caveat(self, caveat: Caveat) -> None:
        self._caveats.append(caveat)


@dataclass(frozen=True, kw_only=True)
class Run:
    """A run under way. A step may make a changed copy; what it collects for the record goes to `notes`."""

    files: RunFiles
    manifest: RunManifest
    briefing: Briefing
    worktree: Worktree
    commit: str
    """The code that is being examined: the snapshot, unless `comparing` has moved on to a later commit."""
    code: SnapshotFiles
    """That commit, as git has it."""
    checker: Checker
    agents: Answerer
    progress: Progress
    questions: QuestionLedger
    user: User | None
    notes: RunNotes
    base: str | None = None
    """While `comparing`, the commit before the change."""
    base_files: Mapping[str, str] = field(default_factory=dict)
    """While `comparing`, the text of the changed files before the change."""
    step_suffix: str = ""
    """Keeps the calls apart when a run goes through the same steps again."""

    @property
    def profile(self) -> Profile:
        return self.briefing.profile

    @property
    def inputs(self) -> Inputs:
        return self.briefing.inputs

    @property
    def settings(self) -> Settings:
        return self.briefing.settings

    @property
    def roster(self) -> Roster:
        return self.manifest.roster

    @property
    def lead(self) -> Worker:
        assert self.roster.lead
        return self.roster.lead

    @property
    def waits(self) -> bool:
        """Whether a question that it has put must be answered before the task can go on."""
        return any(map(waits, self.notes.questions))

    def knowing(self, **facts: object) -> "Run":
        """The run, with more for all its prompts to draw on."""
        return replace(self, briefing=self.briefing.knowing(**facts))

    def without(self, *fields: str) -> "Run":
        """The run, with these answer fields left out of its prompts and schemas."""
        return replace(self, briefing=replace(self.briefing, unused=self.briefing.unused.union(fields)))

    def keep(self, name: str, state: Model) -> None:
        """Write a step's result under `state/`, for people and tools. A run never reads it back."""
        self.progress.keep(name, state)

    def call(
        self,
        worker: Worker,
        kind: str,
        prompt: str,
        answer_type: type[A],
        *,
        role: Role | None = None,
        step: str = "",
        own_line: str = "",
        items: Sequence[Model] = (),
        check: Callable[[A], list[str]] | None = None,
    ) -> Call[A]:
        """A read-only call on this run's code; by default in the role that the phase gives its analysers."""
        own_line += "" if worker.reads_files else _PROMPT_ONLY
        return Call(
            worker=worker,
            role=role or self.profile.role,
            kind=kind,
            step=(step or kind) + self.step_suffix,
            prompt=prompt + own_line,
            own_line=own_line,
            answer_type=answer_type,
            snapshot=self.commit,
            base_files=self.base_files,
            unused_fields=self.briefing.unused_fields,
            items=items,
            check=check,
        )


def in_parts(step: str, parts: Iterable[T]) -> Iterator[tuple[str, T]]:
    """Give each part of work that was split across calls a step name of its own."""
    return ((step if number == 1 else f"{step}-part{number}", part) for number, part in enumerate(parts, 1))


@contextmanager
def comparing(run: Run, base_commit: str, commit: str) -> Iterator[tuple[Run, Files]]:
    """Give the run at `commit`, whose checker and workers also have the code at `base_commit`; and that code."""
    project = run.files.task.project
    with SnapshotFiles(project, base_commit) as base, SnapshotFiles(project, commit) as code:
        checker, redact = checker_for(run.briefing, run.worktree, code, base), Redactor(run.settings)
        base_files = {path: redact(base.text(path) or "") for path in run.inputs.past.files}
        yield replace(run, commit=commit, code=code, checker=checker, base=base_commit, base_files=base_files), base


def checker_for(briefing: Briefing, worktree: Worktree, code: Files, base: Files | None = None) -> Checker:
    redact = Redactor(briefing.settings)
    code, base = RedactedFiles(code, redact), RedactedFiles(base, redact) if base else None
    documents = {BRIEF: redact(briefing.inputs.brief.text)}
    documents |= {REPRO_OUTPUT: briefing.repro.output} if briefing.repro else {}
    return Checker(code, base=base, documents=documents, roots=worktree.roots)


def ask(run: Run, questions: Sequence[Question]) -> list[Question]:
    """Ask the open ones, and give all as they then stand: answered now, answered earlier, or left open."""
    entered = mention(run, questions)
    standing = [
        _ask_and_log(run, question) if question.state is QuestionState.OPEN else question for question in entered
    ]
    run.notes.add_questions(standing)
    return standing


def mention(run: Run, questions: Sequence[Question]) -> list[Question]:
    """Enter questions in the ledger and the record without asking them now."""
    entered = run.questions.enter([replace(question, task_type=run.profile.name) for question in questions])
    run.notes.add_questions(entered)
    return entered


def put(questions: QuestionLedger, question: Question, user: User | None) -> Question:
    """Ask one open question of the ledger, and give it as it stands afterwards."""
    after = _ask_user(user, question) if user else replace(question, asking=Asking.DEFERRED)
    # It may have been answered from elsewhere while the user was thinking; that answer stands.
    questions.change(lambda ledger: [after] if question in ledger and after != question else [])
    return next(stored for stored in questions.all() if stored.id == question.id)


def _ask_and_log(run: Run, question: Question) -> Question:
    run.progress.checkpoint("user-confirm", question.id, one_line(question.statement, 100))
    after = put(run.questions, question, run.user)
    if after.answer:
        run.progress(Activity(kind="user-decision", text=f"{after.id}: {answer_in_words(after)}"))
    return after


def _ask_user(user: User, question: Question) -> Question:
    reply = user.ask(question)
    if reply is None:
        return replace(question, asking=Asking.ASKED_AWAITING)
    return replace(answered(question, reply, Channel.TERMINAL, datetime.now(UTC)), asking=Asking.ASKED_AND_ANSWERED)
