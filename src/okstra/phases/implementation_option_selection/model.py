"""The writer's draft of the directions, and the selection as it is published."""

from typing import Annotated

from pydantic import Field

from okstra.model.base import Answer, Model
from okstra.model.findings import Standing
from okstra.model.narrative import Coverage, Narrative
from okstra.model.words import Word

MOST_OPTIONS = 3
BEST_SCORE = 5
Score = Annotated[int, Field(ge=1, le=BEST_SCORE)]


class Scores(Answer):
    """From 1 to 5, where 5 is always the best."""

    fit: Score = Field(description="How fully it meets the requirements.")
    safety: Score = Field(description="How unlikely it is to break what works today.")
    simplicity: Score = Field(description="How little it takes to build and review.")
    maintainability: Score = Field(description="How well it suits the code around it.")
    reversibility: Score = Field(description="How easily it can be undone once shipped.")


class OptionDraft(Answer):
    finding_id: str
    title: str = Field(pattern=r"\S")
    mechanism: str
    boundaries: str
    trade_off: str
    invariants: list[str] = []
    safety_blockers: list[str] = []
    scores: Scores
    coverage: list[Coverage] = []


class SetAside(Answer):
    finding_id: str
    merged_into: str | None = Field(None, description="The findingId of the option that it is a variant of.")
    reason: str


class Draft(Narrative):
    options: list[OptionDraft] = Field(max_length=MOST_OPTIONS)
    set_aside: list[SetAside] = []


class Feasibility(Word):
    PROPOSED = "proposed"
    FEASIBLE = "feasible"
    WITH_CAVEAT = "feasible-with-caveat"
    NOT_SHOWN = "not-shown"
    NOT_FEASIBLE = "not-feasible"
    NO_VOTE = "no-vote"


class FeasibilityVote(Model):
    worker: str
    verdict: Feasibility
    explanation: str = ""


class Direction(OptionDraft):
    id: str
    """`IO-001`, in the order of rank."""
    score: float
    standing: Standing
    feasibility_votes: list[FeasibilityVote]

    @property
    def sound(self) -> bool:
        return self.standing.upheld and not self.safety_blockers


class Fate(Word):
    OFFERED = "offered"
    MERGED = "merged"
    REJECTED = "rejected"


class Candidate(Model):
    """One designer's proposal, and what became of it."""

    source: str
    title: str
    finding_id: str
    fate: Fate
    option_id: str | None = None
    reason: str = ""


class Selection(Model):
    options: list[Direction]
    recommended_option_id: str | None
    candidate_audit: list[Candidate]
    question_id: str | None = None
    selected_option_id: str | None = None

    def direction(self, option_id: str | None) -> Direction | None:
        return next((each for each in self.options if each.id == option_id), None)


class FallenPicks(Model):
    headlines: list[str]
    """Of the plans that found their direction unworkable."""
