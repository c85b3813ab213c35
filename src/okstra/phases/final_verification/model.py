"""What a final verification is frozen with, what its writer adds, and what it publishes."""

from okstra.model.answers import ProofScript
from okstra.model.base import Answer, Model
from okstra.model.checks import Check
from okstra.model.diff import FileChange
from okstra.model.plan import ConformanceScript, PlanOption, Validation
from okstra.model.words import Word


class EarlierProof(Model):
    title: str
    script: ProofScript


class VerificationInputs(Model):
    plan_digest: str
    stage: int | None
    """None for the whole task."""
    branch: str
    base: str
    commit: str
    option: PlanOption | None = None
    """The one that the user picked, unless it is the one that the stages were written for."""
    validations: list[Validation]
    scripts: list[ConformanceScript]
    proofs: list[EarlierProof] = []
    known_risks: list[str] = []
    """What the stages and their integration left for someone to look at."""
    blocked_before: list[str] = []
    """The findings that blocked this very commit in earlier verifications."""
    accepted_failures: list[str] = []
    """Commands that failed when the user had a stage settled all the same."""
    dropped: list[str] = []
    """The names of the checks that only an earlier plan had. They may be outdated, so the user weighs a failure."""
    stages_left: bool = False


class Examined(Model):
    checks: list[Check]
    files: list[FileChange]


class WriteUp(Answer):
    summary: str
    regression_notes: list[str] = []


class Acceptance(Word):
    ACCEPTED = "accepted"
    CONDITIONAL = "conditional-accept"
    BLOCKED = "blocked"


class Point(Model):
    text: str
    finding_id: str | None = None


class FinalVerification(Model):
    verdict: Acceptance
    plan_digest: str
    stage: int | None
    branch: str
    base_commit: str
    commit: str
    checks: list[Check]
    files: list[FileChange]
    blockers: list[Point]
    conditions: list[Point]
    residual_risks: list[Point]
    regression_notes: list[str] = []
