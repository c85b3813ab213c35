"""The writer's draft of an error analysis, and the analysis as it is published."""

from pydantic import Field

from okstra.model.base import Answer, Model
from okstra.model.findings import Standing
from okstra.model.narrative import Narrative
from okstra.model.words import Word


class Confidence(Word):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class CauseDraft(Answer):
    id: str = Field(description="RC-1, RC-2, …")
    statement: str
    finding_ids: list[str]
    support: str
    strongest_evidence_against: str
    confidence: Confidence
    disproved_by: str
    downstream_of: list[str] = []


class Draft(Narrative):
    symptom: str
    failure_condition: str
    causes: list[CauseDraft]
    unrelated_failure: str | None = None


class Reproduction(Word):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not-reproduced"
    BLOCKED_BEFORE_REPRO = "blocked-before-repro"


class Cause(CauseDraft):
    """A candidate, standing as the weakest of the findings that it rests on."""

    standing: Standing


class ErrorAnalysis(Model):
    symptom: str
    failure_condition: str
    reproduction: Reproduction
    reproduction_note: str
    causes: list[Cause]
