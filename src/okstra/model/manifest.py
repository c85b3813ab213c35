"""What a run is frozen with before its first call. Resuming starts from these, not from today's files."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from pydantic import JsonValue

from okstra.model.base import Model
from okstra.model.brief import Brief
from okstra.model.calls import CallReport, Role
from okstra.model.code import Snapshot
from okstra.model.questions import Question
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.model.task import Workflow
from okstra.model.words import Severity

M = TypeVar("M", bound=Model)


class Caveat(Model):
    """Something that failed, or that weakens the result."""

    kind: str
    text: str
    is_failure: bool = False


class Decision(Model):
    """Something that the user decided about the run itself, such as going on without a worker."""

    text: str
    at: datetime


class RunOptions(Model):
    """What is asked of one run and makes no sense as a lasting setting."""

    directive: str | None = None
    base_ref: str | None = None
    uncommitted: bool = False
    paths: list[str] = []
    repro: str | None = None
    quick: bool = False
    stage: int | None = None
    approve: bool = False
    implementation_option: str | None = None
    fix_cycle: bool | None = None


class NamedText(Model):
    name: str
    text: str | None
    """None when it is too long to quote, and workers are told to open it."""


class Concluded(NamedText):
    """What an earlier phase of the task concluded, in words."""

    details: dict[str, Any] = {}
    """What it hands on of its deliverable."""


class RuleFile(NamedText):
    folder: str = ""
    """The subfolder whose own rules these are. Empty for the root's, and for a file that another imports."""


class Past(Model):
    """What those who judge a change are given of the time before it."""

    files: list[str] = []
    """The changed files whose earlier text they find in `BASE_FOLDER`."""
    commits: list[str] = []
    """A line for each of the last commits to the changed lines."""


class Inputs(Model):
    """The instruction set: all that workers are told besides their job."""

    brief: Brief
    conventions: list[RuleFile] = []
    warnings: list[str] = []
    """What is amiss in the files of those conventions. It is for the user."""
    conclusions: list[Concluded] = []
    fix_cycle_blockers: list[str] = []
    """Why the work did not pass, if this run goes on from a failed verification."""
    group_memory: list[NamedText] = []
    """What related and sibling tasks concluded."""
    questions: list[Question] = []
    """Those of earlier runs that are answered or still open."""
    mcp_servers: list[NamedText] = []
    repo_map: str | None = None
    past: Past = Past()
    check_tools: list[str] | None = []
    """What a command gets in the sandbox. None until the set-up command has run, which may bring more."""
    for_phase: JsonValue = None
    """Whatever the phase's `admit` returned."""

    def phase_inputs(self, kind: type[M]) -> M:
        return kind.model_validate(self.for_phase)


class RunManifest(Model):
    """What a run was started with: options, settings, roster and snapshot."""

    schema_version: int = 1
    okstra_version: str
    run_id: str
    task_key: str
    task_type: str
    seq: int
    first_seq: int
    """A run that published and then went on has several sequence numbers. The first owns inputs and journal."""
    created_at: datetime
    options: RunOptions
    settings: Settings
    """Without the definitions of providers and MCP servers, which may hold secrets."""
    roster: Roster
    snapshot: Snapshot
    digests: dict[str, str]
    caveats: list[Caveat] = []
    """What was known to weaken the run before it began."""
    decisions: list[Decision] = []
    detour_from: Workflow | None = None
    """Where the task stood, for a run that leads back there: a side track, or one with no writer."""


class Amendment(Model):
    """What the user changed on resuming. It is kept beside the manifest, which stays as it was."""

    settings: Settings
    roster: Roster
    decisions: list[Decision]
    caveats: list[Caveat] | None = None
    """In place of the manifest's, since they depend on roster and settings."""
    detour_from: Workflow | None = None
    """The task may have moved on while the detour stood still."""


class TeamState(Model):
    """Every call that a run has made so far, also when it has no record."""

    roster: Roster
    calls: list[CallReport]
    complete: bool = False
    """The command got to its very end."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """The fixed facts about one phase: its name, its place, and how it is cross-checked."""

    name: str
    """The task type. With underscores, it is also the phase's folder."""
    purpose: str
    """A few words for menus."""
    position: int = 0
    """Its place on the way from brief to hand-off, in tens; 0 for a side track."""
    of_tasks: bool = True
    """False for one that has a command of its own, and that no menu should offer."""
    role: Role = Role.ANALYSER
    deadline_minutes: int = 40
    max_rounds: int = 2
    adversarial: bool = False
    challenges_all: bool = False
    """Even what several analysers raised goes to a vote."""
    gates: tuple[Severity, ...] = ()
    """The severities at which a finding changes the phase's verdict, gravest first."""
    proves: bool = True
    """Its findings can be defects, so `--prove` asks for checks that show them."""
    proves_unasked: bool = False
    """It does so by default."""
    plans_commands: bool = False
    """Its workers name commands to be run later, so they are told what the sandbox has."""
    suggests_fixes: bool = False
    """Its findings come with a patch even where no check can be run."""
    rule_files: tuple[str, ...] = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
    """Where a folder keeps the team's rules for this kind of work."""
    covers_brief: bool = False
    """The writer must account for every numbered item of the brief."""
    options: frozenset[str] = frozenset(
        {"directive", "base_ref", "uncommitted", "paths", "repro", "quick", "fix_cycle"}
    )
    """The fields of RunOptions that mean something to it. Any other is refused."""
    sets_up: bool = True
    """The set-up command runs before it."""

    @property
    def is_entry(self) -> bool:
        """Whether it comes before a plan. A fix cycle goes back to these, and they need a writer."""
        return bool(self.position) and "fix_cycle" in self.options
