"""A plan as it is published, under `implementationPlanning`, and the user's approval of it."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_snake

from okstra.model.base import Model
from okstra.model.code import Snapshot
from okstra.model.plan import PlanBody, PlanOption, Surface
from okstra.model.plan_votes import CheckedItem
from okstra.model.questions import Channel
from okstra.model.words import Word

PLANNING = "implementation-planning"


class Gate(Word):
    """Worst first."""

    ABORTED = "aborted-non-result"
    BLOCKED = "blocked-by-disagreement"
    PASSED_WITH_DISSENT = "passed-with-dissent"
    PASSED = "passed"


class Direction(Model):
    """The option that the user chose, with everything that its own record said about it."""

    model_config = ConfigDict(extra="allow")

    id: str
    title: str
    mechanism: str = ""
    boundaries: str = ""
    trade_off: str = ""
    invariants: list[str] = []
    safety_blockers: list[str] = []


class TouchedSurface(Model):
    surface: Surface
    stage: int
    sign: str
    """The path or words that gave it away."""


class DesignPreparation(Model):
    mode: Literal["no-design-inputs", "assessed"] = "no-design-inputs"
    surfaces: list[TouchedSurface] = []


class PlanRound(Model):
    round: int
    items: int
    votes: int
    failed_calls: list[str] = []
    corrected: list[str] = []
    """Workers that called everything unverifiable and were asked again."""


class LoopEnd(Word):
    ALL_RESOLVED = "all-resolved"
    NO_PROGRESS = "no-progress"
    MAX_ROUNDS_REACHED = "max-rounds-reached"
    NOT_ATTEMPTED = "not-attempted"


class Rewrite(Model):
    automatic: bool
    answers: list[str] = []
    """The ids of the user's answers that called for it."""
    before: list[CheckedItem] = []
    """The items that it replaced or dropped, with their votes."""
    after: list[str] = []
    """The hashes of the items that it changed or added."""
    failure: str | None = None


class Verification(Model):
    enabled: bool = True
    items: list[CheckedItem] = []
    rounds: list[PlanRound] = []
    rewrites: list[Rewrite] = []
    stop_reason: LoopEnd = LoopEnd.NOT_ATTEMPTED


class Scope(Model):
    """How much of a plan has to be verified again. Its keys are in snake case."""

    model_config = ConfigDict(alias_generator=to_snake)

    mode: Literal["incremental", "full", "unresolved"]
    reverify_stages: list[int] = []
    carry_stages: list[int] = []
    reason: str


class Plan(PlanBody):
    """The writer's plan, with what code and the voters made of it."""

    gate: Gate
    gating: bool = True
    """False for a plan so small that its verification is advice."""
    selected_direction_ref: Direction | None = None
    design_preparation: DesignPreparation = DesignPreparation()
    verification: Verification = Verification()
    finished_stages: list[int] = []
    incremental_scope: Scope | None = None
    digest: str = Field(default="", description="Of everything else here. An approval is bound to it.")


class Approval(Model):
    """An entry of a task's approval ledger. The last one is in force."""

    action: Literal["approved", "withdrawn"]
    task_key: str
    seq: int
    plan_digest: str
    option: str | None = None
    via: Channel
    at: datetime


class ApprovedPlan(Model):
    """What later phases build on."""

    plan: Plan
    seq: int
    snapshot: Snapshot
    """The code that it was made for."""
    option: PlanOption | None

    @property
    def departure(self) -> PlanOption | None:
        """The option that the user picked, unless it is the one that the stages were written for."""
        return self.option if self.option != self.plan.recommended else None
