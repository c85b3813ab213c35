"""What a run is frozen with before its first call. Resuming starts from these, not from today's files."""

from datetime import datetime
from typing import TypeVar

from pydantic import JsonValue

from okstra.model.base import Model
from okstra.model.brief import Brief
from okstra.model.calls import CallReport
from okstra.model.code import Snapshot
from okstra.model.questions import Question
from okstra.model.record import Caveat, Decision
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.model.task import Workflow

M = TypeVar("M", bound=Model)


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


class Inputs(Model):
    """The instruction set: all that workers are told besides their job."""

    brief: Brief
    conventions: list[NamedText] = []
    conclusions: list[NamedText] = []
    """Of this task's earlier phases."""
    fix_cycle_blockers: list[str] = []
    """Why the work did not pass, if this run goes on from a failed verification."""
    group_memory: list[NamedText] = []
    """What related and sibling tasks concluded."""
    questions: list[Question] = []
    """Those of earlier runs that are answered or still open."""
    mcp_servers: list[NamedText] = []
    repo_map: str | None = None
    for_phase: JsonValue = None
    """Whatever the phase's `admit` returned."""

    def phase_inputs(self, kind: type[M]) -> M:
        return kind.model_validate(self.for_phase)


class RunManifest(Model):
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
    """The sitting got to its very end."""
