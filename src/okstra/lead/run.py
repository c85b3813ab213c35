"""A run under way: all that a step needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from okstra.agents.dispatcher import Dispatcher
from okstra.lead.briefing import Briefing
from okstra.lead.progress import Progress
from okstra.model.base import Model
from okstra.model.calls import A, Call, Role
from okstra.model.evidence import Files
from okstra.model.manifest import Inputs, RunManifest
from okstra.model.phase import Profile
from okstra.model.questions import Question, User
from okstra.model.record import Caveat
from okstra.model.roster import Roster, Worker
from okstra.model.settings import Settings
from okstra.rules.citations import Checker
from okstra.rules.questions import waits
from okstra.store.layout import RunFiles
from okstra.store.questions import QuestionLedger
from okstra.workspace.worktrees import Worktree

T = TypeVar("T")

_PROMPT_ONLY = """
You cannot open files, and that is known. Whatever is said above, work from this prompt alone: cite only what it \
shows, and do not call yourself `blocked` for want of the rest.
"""


@dataclass(frozen=True, kw_only=True)
class Run:
    files: RunFiles
    manifest: RunManifest
    briefing: Briefing
    worktree: Worktree
    commit: str
    """The code that is being examined: the snapshot, unless `comparing` has moved on to a later commit."""
    code: Files
    """That commit, as git has it."""
    checker: Checker
    agents: Dispatcher
    progress: Progress
    questions: QuestionLedger
    user: User | None
    raised: dict[str, Question] = field(default_factory=dict)
    """The questions that this run has put, by id."""
    caveats: list[Caveat] = field(default_factory=list)
    """What a step found to weaken the result."""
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
        return any(map(waits, self.raised.values()))

    def knowing(self, **facts: object) -> "Run":
        """The run, with more for all its prompts to draw on."""
        return replace(self, briefing=self.briefing.knowing(**facts))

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
            items=items,
            check=check,
        )


def in_parts(step: str, parts: Iterable[T]) -> Iterator[tuple[str, T]]:
    """Work that was split across calls, each part with a name of its own for the step."""
    return ((step if number == 1 else f"{step}-part{number}", part) for number, part in enumerate(parts, 1))
