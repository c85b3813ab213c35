"""A plan as it is published: its items, the votes and rulings on them, its gate, and its approvals."""

from datetime import datetime
from typing import Literal

from pydantic import ConfigDict, Field, JsonValue, field_validator
from pydantic.alias_generators import to_snake

from okstra.crosscheck.answers import readable_only
from okstra.crosscheck.evidence import Citation, Evidence
from okstra.model.base import Answer, Model
from okstra.model.code import Snapshot
from okstra.model.questions import Channel
from okstra.model.words import Word
from okstra.planning.plan import PlanBody, PlanOption, Surface

PLANNING = "implementation-planning"
REWRITE_STEP = "plan-rewrite"


class PlanItem(Model):
    id: str
    """Positional, so it says nothing about an item of another version of the plan."""
    title: str
    stages: list[int] = []
    """Those that it concerns; none for the plan as a whole."""
    content: dict[str, JsonValue] = {}
    hash: str
    record_keeping: bool = False

    @property
    def family(self) -> str:
        """The kind of item: `Step` for `P-Step-2.1`."""
        return self.id.split("-")[1]

    @property
    def concerns_whole_plan(self) -> bool:
        """Whether it belongs to no stage or is a requirement, whichever stages meet that."""
        return not self.stages or self.family == "Req"


class ItemVerdict(Word):
    AGREE = "AGREE"
    SUPPLEMENT = "SUPPLEMENT"
    UNVERIFIABLE = "UNVERIFIABLE"
    DISAGREE = "DISAGREE"


class NoVerdict(Word):
    ERROR = "verification-error"


class Breakage(Word):
    WRONG_REFERENCE = "a"
    NOT_EXECUTABLE = "b"
    NOT_OBSERVABLE = "c"
    OUT_OF_ORDER = "d"
    AGAINST_DIRECTION = "e"
    NOT_COVERED = "f"

    @property
    def critical(self) -> bool:
        return self in (Breakage.WRONG_REFERENCE, Breakage.NOT_COVERED)

    @property
    def judgement(self) -> bool:
        return self in (Breakage.NOT_EXECUTABLE, Breakage.NOT_OBSERVABLE, Breakage.AGAINST_DIRECTION)

    @property
    def meaning(self) -> str:
        return {
            "a": "a path or symbol does not match the code",
            "b": "it would not work as written",
            "c": "nothing observable validates it",
            "d": "the order of dependencies or of rollback is broken",
            "e": "it goes against the chosen direction",
            "f": "it does not cover its requirement",
        }[self]


class Fixability(Word):
    PLANNER_FIXABLE = "planner-fixable"
    NEEDS_USER_INPUT = "needs-user-input"


class CastItemVote(Answer):
    id: str
    explanation: str = Field(default="", description="What breaks the item, or else what you checked.")
    verdict: ItemVerdict
    kind: Breakage | None = Field(default=None, description="Only with DISAGREE.")
    fixability: Fixability | None = Field(default=None, description="Only with DISAGREE.")
    claims_fact: bool = Field(default=False, description="True if the objection rests on what does or does not exist.")
    evidence: list[Citation] = []


class PlanBallot(Answer):
    votes: list[CastItemVote]
    blocked: str | None = Field(default=None, description="Why you could not do the work; otherwise null.")

    _readable_votes = field_validator("votes", mode="wrap")(readable_only)


class ItemVote(Model):
    round: int
    worker: str
    verdict: ItemVerdict | NoVerdict
    kind: Breakage | None = None
    fixability: Fixability | None = None
    claims_fact: bool = False
    explanation: str = ""
    evidence: list[Evidence] = []
    by_critic: bool = False


class Ruling(Answer):
    id: str
    reason: str = Field(default="", description="What in the plan, the direction or the code decides it.")
    evidence: list[Citation] = []
    item_stands: bool = Field(description="True overrules the objection. False leaves it to the user.")


class Rulings(Answer):
    rulings: list[Ruling]


class LeadDecision(Model):
    """An objection that the lead model overruled."""

    by: str
    reason: str
    evidence: list[Evidence] = []
    bound_to: str
    """A digest of the item and its votes. The decision lapses when either changes."""


class Tally(Word):
    AGREED = "agreed"
    MINORITY_DISSENT = "minority-dissent"
    TIE = "tie"
    MAJORITY_DISAGREE = "majority-disagree"
    FAILED = "verification-failed"
    UNVERIFIED = "unverified"


class Effect(Word):
    """What an item's tally does to the plan."""

    NONE = "none"
    BLOCKS = "blocks"
    DEFERRED = "deferred"
    """Becomes a question when its stage is ready."""
    SET_ASIDE = "set-aside"
    ADVISORY = "advisory"
    OVERRULED = "overruled"


class CheckedItem(PlanItem):
    grounds: str = ""
    """A digest of the stages that it depends on and the files that it cites."""
    votes: list[ItemVote] = []
    """On this very content, oldest first. A worker's last one counts."""
    lead_decision: LeadDecision | None = None
    carried_forward_from_seq: int | None = None
    tally: Tally = Tally.UNVERIFIED
    effect: Effect = Effect.NONE


class Gate(Word):
    """Whether verification lets the plan be approved. The worst comes first."""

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
    """The path that shows it."""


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
    picked_option: str | None = None
    """The option that the user had approved in place of the recommended one, if they only set words since."""
    digest: str = Field(default="", description="Of everything else here. An approval is bound to it.")

    @property
    def default_option(self) -> PlanOption | None:
        """The option that an approval takes unless it names one."""
        return next((option for option in self.options if option.id == self.picked_option), self.recommended)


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
    """An approved plan with the option picked, which later phases build on."""

    plan: Plan
    seq: int
    snapshot: Snapshot
    """The code that it was made for."""
    option: PlanOption | None

    @property
    def departure(self) -> PlanOption | None:
        """The option that the user picked, unless it is the one that the stages were written for."""
        return self.option if self.option != self.plan.recommended else None
