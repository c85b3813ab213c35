"""The items of a plan, and what voters and the lead say about them."""

from pydantic import Field, JsonValue, field_validator

from okstra.model.answers import readable_only
from okstra.model.base import Answer, Model
from okstra.model.evidence import Citation, Evidence
from okstra.model.words import Word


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
        """`Step` for `P-Step-2.1`."""
        return self.id.split("-")[1]

    @property
    def concerns_whole_plan(self) -> bool:
        """A requirement does, whichever stages meet it."""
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
    explanation: str = Field(default="", description="The counterexample that you tried, and what came of it.")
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
