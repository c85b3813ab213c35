"""What a stage's run is frozen with, what its executor answers, and what it publishes."""

from collections.abc import Sequence

from pydantic import Field

from okstra.crosscheck.answers import Analysis, ProofScript
from okstra.crosscheck.findings import CrossVerification, Finding
from okstra.delivery.rules import Check, Flag
from okstra.model.base import Answer, Model
from okstra.model.diff import FileChange
from okstra.model.words import Severity, Word
from okstra.planning.plan import DecisionDraft, PlanOption, Stage, Term
from okstra.run.outcome import at_the_gate


class EarlierProof(Model):
    title: str
    script: ProofScript
    inconclusive: bool = False
    """It had no control, so a failure may be its own."""


class EarlierRepro(Model):
    """The user's `--repro`, and the run whose manifest has it in full."""

    task_type: str
    seq: int
    command: str
    """Without its secrets."""
    exit_code: int
    unrelated: bool = False
    """It failed for another reason than the reported one."""


class ItemState(Word):
    MET = "met"
    NOT_MET = "not-met"
    UNKNOWN = "unknown"


class ItemAnswer(Answer):
    id: str
    why: str = ""
    state: ItemState


class AnalysisOfTheWhole(Analysis):
    brief_items: list[ItemAnswer] = []


class ItemVerdict(ItemAnswer):
    """One verifier's word on one item of the brief."""

    worker: str


class MergedWork(Model):
    """What was found when an earlier plan's stage with the same steps was settled. Its code is on the task's branch."""

    verification: CrossVerification
    flags: list[Flag]


class StageInputs(Model):
    plan_digest: str
    stage: Stage
    key: str
    option: PlanOption | None = None
    """The one that the user picked, unless it is the one that the stages were written for."""
    decisions: list[DecisionDraft] = []
    terms: list[Term] = []
    guidelines: str | None = None
    category: str
    task_base: str
    """The commit that the plan was made for. The task's branch starts from that of its first plan."""
    earlier_blockers: list[str] = []
    """Why an earlier run, or a verification of the stage, did not let it pass."""
    is_whole: bool = False
    """It is the plan's only stage, so its verifiers hold it against the brief."""
    proofs: list[EarlierProof] = []
    repro: EarlierRepro | None = None
    merged: MergedWork | None = None
    """These two only if the stage's code holds that of every other stage."""


class ExecutorAnswer(Answer):
    summary: str = Field(
        default="", description="What you changed, and anything that you did differently from the plan."
    )
    commit_message: str = ""
    blocked: str | None = Field(default=None, description="Why the stage cannot be done as planned; otherwise null.")


class Start(Model):
    branch: str
    base: str
    commit: str
    failed_on_base: list[str]


class Tried(Model):
    """A commit, and what okstra found out about it by itself."""

    commit: str
    checks: list[Check]
    files: list[FileChange]
    repositories: list[str] = []
    """Those inside the worktree, which the commit cannot hold."""


class Round(Model):
    summary: str
    """The executor's own account, which is a claim."""
    commit: str
    checks: list[Check]
    flags: list[Flag]
    blockers: list[str]


class Implementation(Model):
    stage: int
    title: str
    key: str
    branch: str
    base_commit: str
    commit: str
    tag: str | None
    """Only a settled stage has one."""
    accepted_by: str | None = None
    """The answer in which the user had it settled despite its blockers."""
    failed_on_base: list[str]
    files: list[FileChange]
    """With as much of their patches as a record keeps."""
    rounds: list[Round]
    brief_items: list[ItemVerdict] = []
    """What its verifiers said of the brief, if it is the plan's only stage."""


def failed_checks(tried: Tried) -> list[str]:
    return [check.ending for check in tried.checks if not (check.result.passed or check.advisory)]


def found_by_okstra(tried: Tried, flags: Sequence[Flag]) -> list[str]:
    """The blockers that need no verifier: no change, a failed command, a weakened test."""
    return [
        *([] if tried.files else ["The executor changed nothing."]),
        *failed_checks(tried),
        *(flag.words for flag in flags if flag.blocks),
    ]


def grave(verification: CrossVerification | None) -> list[Finding]:
    """The findings that would block, were they upheld."""
    return at_the_gate(verification, Severity.HIGH) if verification else []


def blocking(verification: CrossVerification | None) -> list[Finding]:
    """The grave findings that were upheld."""
    return [finding for finding in grave(verification) if finding.standing.upheld]


def still_wrong(made: Round, verification: CrossVerification | None) -> list[str]:
    """A round's blockers, as the next executor is told them."""
    return explained(made.blockers, made.checks, blocking(verification))


def explained(blockers: Sequence[str], checks: Sequence[Check], findings: Sequence[Finding]) -> list[str]:
    """The blockers, with all the output and detail that an executor who has not seen them needs."""
    failed = (check.result for check in checks if not (check.result.passed or check.advisory))
    return [*blockers, *(f"$ {each.command}\n{each.output}" for each in failed), *map(_in_full, findings)]


def _in_full(finding: Finding) -> str:
    places = (f"- {place.label}" for place in finding.evidence if not place.status.wrong)
    return "\n".join([f"{finding.finding_id}: {finding.title}", finding.detail, *places])
