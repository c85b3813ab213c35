"""The records of a final verification, and the rules that sort its concerns into blockers, conditions and risks."""

from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from okstra.crosscheck.findings import CrossVerification, Finding, Standing
from okstra.crosscheck.narrative import Coverage, CoverageState
from okstra.delivery.records import EarlierProof, EarlierRepro, ItemState, ItemVerdict
from okstra.delivery.rules import Check, items_to_meet
from okstra.model.base import Answer, Model
from okstra.model.brief import Brief
from okstra.model.diff import FileChange, omissions, unseen_in_words
from okstra.model.patch import for_the_record
from okstra.model.questions import Disposition, Option, Question, QuestionClass
from okstra.model.words import Severity, Word
from okstra.planning.plan import ConformanceScript, PlanOption, Validation
from okstra.run.outcome import cross_checked
from okstra.text import digest

Weight = Literal["blocker", "condition", "risk"]
_SAID = {ItemState.MET: "Found met", ItemState.NOT_MET: "Found not met", ItemState.UNKNOWN: "Not established"}


class StageCrossCheck(Model):
    """The cross-check of a plan's only stage, where it can stand for that of the whole work."""

    seq: int
    verification: CrossVerification
    brief_items: list[ItemVerdict]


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
    repro: EarlierRepro | None = None
    reused: StageCrossCheck | None = None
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
    title: str = ""
    summary: str
    regression_notes: list[str] = []


class Acceptance(Word):
    ACCEPTED = "accepted"
    CONDITIONAL = "conditional-accept"
    BLOCKED = "blocked"


class Concern(Model):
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
    blockers: list[Concern]
    conditions: list[Concern]
    residual_risks: list[Concern]
    regression_notes: list[str] = []
    title: str = ""
    """What the change does, in a line."""
    brief_items: list[Coverage] = []
    """How each item of the brief stands, by the verifiers."""
    cross_check_of_run: int | None = None
    """The implementation run whose cross-check it goes by, if it made none of its own."""


def held_against_every_item(brief: Brief, verification: CrossVerification, said: Sequence[ItemVerdict]) -> bool:
    wanted = {(each.worker, item.id) for each in verification.statements for item in items_to_meet(brief)}
    return wanted <= {(each.worker, each.id) for each in said}


def standing_of_items(brief: Brief, said: Sequence[ItemVerdict]) -> Iterator[Coverage]:
    """How each item stands. It is met if a verifier found it so, and none found otherwise: silence is no pass."""
    gravest_first = (ItemState.NOT_MET, ItemState.MET, ItemState.UNKNOWN)
    for item in items_to_meet(brief):
        if words := [each for each in said if each.id == item.id]:
            first = min(words, key=lambda each: gravest_first.index(each.state))
            state = CoverageState.ADDRESSED if first.state is ItemState.MET else CoverageState.BLOCKED
            workers = " and ".join(dict.fromkeys(each.worker for each in words if each.state is first.state))
            yield Coverage(id=item.id, state=state, explanation=f"{_SAID[first.state]}, by {workers}: {first.why}")
        else:
            yield Coverage(id=item.id, state=CoverageState.BLOCKED, explanation="No verifier said whether it is met.")


def judged(
    given: VerificationInputs, examined: Examined, verification: CrossVerification, items: Sequence[Coverage] = ()
) -> FinalVerification:
    """Weigh every concern, and give the verdict."""
    weighed = list(_weighed(given, examined, verification))
    unmet = (item for item in items if item.state is not CoverageState.ADDRESSED)
    weighed += [("condition", Concern(text=f"{item.id}: {item.explanation}")) for item in unmet]
    blockers, conditions, risks = ([point for weight, point in weighed if weight == each] for each in get_args(Weight))
    return FinalVerification(
        verdict=Acceptance.BLOCKED if blockers else Acceptance.CONDITIONAL if conditions else Acceptance.ACCEPTED,
        plan_digest=given.plan_digest,
        stage=given.stage,
        branch=given.branch,
        base_commit=given.base,
        commit=given.commit,
        checks=examined.checks,
        files=for_the_record(examined.files),
        blockers=blockers,
        conditions=conditions,
        residual_risks=risks,
        brief_items=list(items),
        cross_check_of_run=given.reused.seq if given.reused else None,
    )


def conditions_question(result: FinalVerification) -> Question:
    """The question whether the user accepts the conditions. Its key binds the answer to them and to this commit."""
    listed = "\n".join(point.text for point in result.conditions)
    accept = Option(
        id="accept",
        label="Accept them",
        effect="They are named in the pull request.",
        disposition=Disposition.ACCEPT_RISK,
    )
    mend = Option(id="mend", label="Have them mended", effect="A fix cycle starts from this commit.")
    return Question(
        key=f"conditions:{result.commit}:{digest(listed)[:12]}",
        kind="conditions",
        statement="The work can be accepted only with these conditions. Do you accept them?",
        detail=listed,
        options=[accept, mend],
        needs_option=True,
        origin="final-verification",
        question_class=QuestionClass.NONCRITICAL_DISSENT,
        blocks_approval=False,
    )


def accepts(question: Question) -> bool:
    return question.answer is not None and question.answer.disposition is Disposition.ACCEPT_RISK


def _weighed(
    given: VerificationInputs, examined: Examined, verification: CrossVerification
) -> Iterator[tuple[Weight, Concern]]:
    if not cross_checked(verification):
        yield "blocker", Concern(text="The cross-check did not finish.")
    if not examined.files:
        yield "blocker", Concern(text=f"{given.branch} changes no file.")
    yield from (_failure(given, check) for check in examined.checks if not check.result.passed)
    for finding in [*verification.in_view, *verification.refuted_gaps]:
        if weight := _weight(finding):
            yield weight, Concern(text=f"{finding.title} ({finding.standing})", finding_id=finding.finding_id)
    yield from (("condition", Concern(text=text)) for text in unseen_in_words(omissions(examined.files)))
    for text in given.blocked_before:
        yield "condition", Concern(text=f"An earlier verification of this commit was blocked by: {text}")
    yield from (("risk", Concern(text=text)) for text in given.known_risks)


def _failure(given: VerificationInputs, check: Check) -> tuple[Weight, Concern]:
    dropped = check.name in given.dropped
    point = Concern(text=f"{check.ending} The fix cycle has dropped this check." if dropped else check.ending)
    if check.advisory:
        return "risk", point
    return ("condition" if dropped or check.result.command in given.accepted_failures else "blocker"), point


def _weight(finding: Finding) -> Weight | None:
    """How much a finding counts.

    What the critic raises is a reason not to accept: a blocker if it holds, and on record even if it does not.
    """
    grave, upheld = finding.severity.at_least(Severity.HIGH), finding.standing.upheld
    if finding.raised_by == ["critic"]:
        return "blocker" if upheld else "risk"
    if finding.standing is Standing.REFUTED:
        return None
    if grave:
        return "blocker" if upheld else "condition"
    return "condition" if upheld and finding.severity is Severity.MEDIUM else "risk"
