"""The writer's draft of an error analysis, and the analysis as it is published."""

from pydantic import Field

from okstra.model.base import Model
from okstra.model.grounded import Grounded
from okstra.model.narrative import Narrative
from okstra.model.words import Word


class Confidence(Word):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class Cause(Grounded):
    id: str = Field(description="RC-1, RC-2, …")
    statement: str
    support: str
    strongest_evidence_against: str
    confidence: Confidence
    disproved_by: str
    downstream_of: list[str] = []


class Draft(Narrative):
    symptom: str
    failure_condition: str
    causes: list[Cause]
    unrelated_failure: str | None = None


class Reproduction(Word):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not-reproduced"
    BLOCKED_BEFORE_REPRO = "blocked-before-repro"


class ErrorAnalysis(Model):
    symptom: str
    failure_condition: str
    reproduction: Reproduction
    reproduction_note: str
    causes: list[Cause]
