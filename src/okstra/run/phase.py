"""What a phase is, and the flow that most of them follow."""

import importlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from okstra.agents.roster import choose_roster
from okstra.crosscheck.analyse import Analyses, analyse
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.graph import with_graph
from okstra.crosscheck.narrative import Narrative
from okstra.crosscheck.write import write
from okstra.model.base import Model, replace
from okstra.model.brief import Brief
from okstra.model.code import Snapshot
from okstra.model.diff import FileChange
from okstra.model.errors import Refused
from okstra.model.manifest import Inputs, Profile, RunManifest, RunOptions
from okstra.model.questions import User, UserReply
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.report.blocks import Block
from okstra.report.record import Record, deliverable_key
from okstra.run.conventions import touched_by
from okstra.run.outcome import Conclusion, findings_only
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.settings import Layered, load_settings
from okstra.workspace.git.snapshots import preview_snapshot, take_snapshot
from okstra.workspace.worktrees import Worktree, read_only_worktree

# By task type, the module whose `PHASE` it is. Its prompts lie in the same folder.
PHASES = {
    "error-analysis": "okstra.analysis.error_analysis",
    "requirements-discovery": "okstra.analysis.requirements_discovery",
    "improvement-discovery": "okstra.analysis.improvement_discovery",
    "question": "okstra.analysis.question",
    "project-analysis": "okstra.analysis.project_analysis",
    "feature-analysis": "okstra.analysis.feature_analysis",
    "change-impact-analysis": "okstra.analysis.change_impact_analysis",
    "implementation-option-selection": "okstra.planning.options",
    "implementation-planning": "okstra.planning.phase",
    "code-review": "okstra.review.phase",
    "fix": "okstra.fix.phase",
    "implementation": "okstra.delivery.implementation",
    "final-verification": "okstra.delivery.final_verification",
    "release-handoff": "okstra.delivery.release_handoff",
}

N = TypeVar("N", bound=Narrative)


@dataclass(frozen=True, kw_only=True)
class NewRun:
    """A run that has been asked for. Nothing of it exists yet, perhaps not even its task."""

    task: TaskFiles
    phase: "Phase"
    brief: Brief
    brief_path: str | None = None
    """From the project's root, if the brief is a file there."""
    brief_is_typed: bool = False
    settings: Settings
    options: RunOptions
    notices: Sequence[str] = ()
    """What the user is told as it starts."""
    answers: Sequence[UserReply] = ()
    """Handed in with the run, and not recorded yet."""
    trusted_commit: str | None = None
    """Where the project's conventions are read, if the code under examination must not set them."""
    yes: bool = False
    dry_run: bool = False
    starts_over: bool = False
    """The task's failed work will be set aside once nothing can refuse the run, so nothing may be built on it."""
    user: User | None = None

    # Admitting fills in the rest, where the request has not.
    roster: Roster = field(default_factory=lambda: Roster(analysers=[]))
    given: Model | None = None
    """The phase's own inputs."""
    snapshot: Snapshot = field(default_factory=lambda: Snapshot(commit="", base_commit=None))
    """Only a preview until the run is prepared."""


class Phase(ABC):
    """One task type. The hooks stand in the order in which they are called."""

    profile: ClassVar[Profile]
    deliverable_type: ClassVar[type[Model]]
    inputs_type: ClassVar[type[Model] | None] = None
    """What `admit` returns."""

    def roster(self, new_run: NewRun) -> Roster:
        """Choose the workers."""
        return choose_roster(new_run.settings, writer=not new_run.options.quick)

    def admit(self, new_run: NewRun) -> Model | None:
        """Refuse a run that cannot be done. It must write nothing and ask nobody.

        What is returned is frozen with the run. Code reads it with `Inputs.phase_inputs`, and templates as `given`.
        """
        return None

    def options(self, new_run: NewRun, given: Model | None) -> RunOptions:
        """Fill in what the user left open, such as the stage and its code."""
        return new_run.options

    def snapshot(self, new_run: NewRun, *, preview: bool) -> Snapshot:
        """Pin the code that the run looks at. A preview makes the same refusals, and writes nothing."""
        pin, project, options = preview_snapshot if preview else take_snapshot, new_run.task.project, new_run.options
        pinned = pin(project, base_ref=options.base_ref, uncommitted=options.uncommitted, brief=new_run.brief_path)
        # Unseen changes are worth a warning only where `--uncommitted` could show them.
        return pinned if "uncommitted" in self.profile.options else replace(pinned, unseen=0)

    def changes(self, new_run: NewRun) -> Sequence[FileChange]:
        """The change from the trusted commit that the run judges, if it is known from the start."""
        return []

    def paths(self, new_run: NewRun) -> Sequence[str]:
        """The files and folders that the run is about. Workers get the team's rules for them."""
        return [*new_run.options.paths, *touched_by(self.changes(new_run))]

    def asks_for_checks(self, new_run: NewRun) -> bool:
        """Whether a worker may be asked to write a check. Only then is it found out which programs a check gets."""
        return self.profile.proves

    def runs_checks(self, new_run: NewRun) -> bool:
        """Whether a check may be run, a new or a stored one. Only then is the sandbox tried."""
        return self.profile.proves

    def briefing(self, inputs: Inputs, options: RunOptions, settings: Settings) -> Briefing:
        given = inputs.phase_inputs(self.inputs_type) if self.inputs_type and inputs.for_phase else None
        folder = Path(inspect.getfile(type(self))).parent
        return Briefing(self.profile, folder, inputs, options, settings).knowing(given=given)

    def most_calls(self, briefing: Briefing, roster: Roster) -> int:
        """Count the calls it may make, apart from retries and what a user's answer or an oversized batch adds."""
        analysers = len(roster.analysers)
        votes = analysers if analysers > 1 and briefing.settings.convergence else 0
        grouping = analysers > 1 and briefing.settings.grouping == "model"
        return analysers + grouping + votes * briefing.rounds + bool(roster.critic) * (1 + votes) + bool(roster.writer)

    def first_prompt(self, briefing: Briefing) -> str:
        return briefing.prompt("analyse")

    def confirm(self, new_run: NewRun) -> Model | None:
        """Ask whether the admitted run is wanted, before anything is written. Returns the phase's inputs."""
        return new_run.given

    def prepare(self, new_run: NewRun) -> Model | None:
        """Ask and write what the admitted run needs, under its lock. Returns the phase's inputs as they then are."""
        return new_run.given

    def begin(self, new_run: NewRun, given: Model | None) -> None:
        """Do what only a run that really starts may do, such as recording an approval. It is frozen next."""
        return

    def readmit(self, task: TaskFiles, manifest: RunManifest) -> None:
        """Refuse to resume a run if what admitted it no longer holds."""
        return

    def current_settings(self, task: TaskFiles, manifest: RunManifest) -> Layered:
        """Load the settings as they are now, for a run that is being resumed."""
        return load_settings(task.project.root)

    def worktree(self, task: TaskFiles, manifest: RunManifest) -> AbstractContextManager[Worktree]:
        sync = manifest.settings.worktree_sync
        return read_only_worktree(task, manifest.snapshot, sync=sync, stage=manifest.options.stage)

    def commits(self, files: RunFiles, manifest: RunManifest) -> Sequence[str]:
        """The commits that resuming the run would read, which `okstra clean` must keep until it is over."""
        return [manifest.snapshot.commit]

    @abstractmethod
    async def execute(self, run: Run) -> Conclusion:
        """Do the phase's work. Resuming calls it again, so given the same answers it must ask for the same things."""

    @abstractmethod
    def section(self, record: Record) -> Sequence[Block]:
        """The deliverable as a report shows it."""

    def close(self, files: RunFiles, record: Record) -> None:
        """Do what else follows from a published record, even one that waits. A crash may make it happen twice."""
        return

    def share(self, files: RunFiles, record: Record) -> None:
        """Send a published record elsewhere. The run counts even if this fails, and each resume calls it again."""
        return

    def next_phase(self, task: TaskFiles, record: Record) -> str | None:
        """The phase that the task moves on to once the record is closed."""
        return record.final_verdict.next_phase

    def abandon(self, task: TaskFiles) -> list[str]:
        """Set this phase's work aside, because the task starts over. Returns what the user should know."""
        return []

    def handed_on(self, record: Record) -> object:
        """What the workers of later phases are told of the deliverable, as JSON values; None if there is none."""
        return (record.model_extra or {}).get(deliverable_key(self.profile.name))


class CrossCheck(Phase, Generic[N]):
    """A phase that analyses, converges and writes."""

    draft_type: type[N]

    async def execute(self, run: Run) -> Conclusion:
        run = await with_graph(run)
        analyses = await self.analyse(run)
        verification = await converge(run, analyses)
        if run.roster.writer is None:
            return findings_only(verification)
        writing = run.without(*self.unused_fields(run))
        draft = await write(writing, verification, self.draft_type, lambda each: self.defects(run, verification, each))
        return self.conclude(run, verification, draft)

    async def analyse(self, run: Run) -> Analyses:
        return await analyse(run)

    def unused_fields(self, run: Run) -> Sequence[str]:
        """The fields of the draft that could only stay empty in this run."""
        return []

    @abstractmethod
    def defects(self, run: Run, verification: CrossVerification, draft: N) -> list[str]:
        """What is wrong with a draft, in words from which the writer can mend it."""

    @abstractmethod
    def conclude(self, run: Run, verification: CrossVerification, draft: N) -> Conclusion: ...


def phase_names() -> list[str]:
    return sorted(PHASES)


def load_phase(name: str) -> Phase:
    if name not in phase_names():
        raise Refused(f"There is no task type “{name}”.", f"Use one of: {', '.join(phase_names())}.")
    phase: Phase = importlib.import_module(PHASES[name]).PHASE
    return phase
