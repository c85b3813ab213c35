"""The writer's draft of an error analysis, and the analysis as it is published."""

from collections.abc import Sequence

from pydantic import Field

from okstra.crosscheck.findings import Finding, ProofStatus
from okstra.crosscheck.narrative import (
    Grounded,
    Narrative,
    cycle_in,
    grounding_defects,
    repeated_ids,
    unknown_ids,
    weighed,
)
from okstra.model.base import Model, replace
from okstra.model.brief import Brief
from okstra.model.code import CommandResult
from okstra.model.words import Word


class Confidence(Word):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class RootCause(Grounded):
    id: str = Field(description="RC-1, RC-2, …")
    statement: str
    support: str
    strongest_evidence_against: str
    confidence: Confidence
    disproved_by: str
    downstream_of: list[str] = []


class ErrorAnalysisDraft(Narrative):
    symptom: str
    failure_condition: str
    causes: list[RootCause]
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
    causes: list[RootCause]


def defects(draft: ErrorAnalysisDraft, findings: Sequence[Finding]) -> list[str]:
    """What is wrong with a draft, in words from which the writer can mend it."""
    links = {cause.id: cause.downstream_of for cause in draft.causes}
    found = repeated_ids("causes", (cause.id for cause in draft.causes)) + grounding_defects(draft, findings)
    for cause in draft.causes:
        found += unknown_ids(f"downstreamOf of {cause.id}", cause.downstream_of, links)
    if cycle := cycle_in(links):
        found.append(f"downstreamOf goes round in a circle: {' → '.join(cycle)}.")
    return found


def analysis(
    draft: ErrorAnalysisDraft, brief: Brief, findings: Sequence[Finding], repro: CommandResult | None
) -> ErrorAnalysis:
    """The analysis to publish, with the upheld causes first."""
    causes = [_with_capped_confidence(cause) for cause in weighed(ErrorAnalysisDraft, draft, findings).causes]
    blamed = {name for cause in causes if cause.standing.upheld for name in cause.finding_ids}
    status, note = reproduction(repro, [f for f in findings if f.finding_id in blamed], draft.unrelated_failure)
    return ErrorAnalysis(
        symptom=_verbatim(draft.symptom, brief),
        failure_condition=draft.failure_condition,
        reproduction=status,
        reproduction_note=note,
        causes=sorted(causes, key=lambda cause: not cause.standing.upheld),
    )


def verified_patches(analysis: ErrorAnalysis, findings: Sequence[Finding]) -> list[str]:
    """The patches that were seen to mend an upheld cause."""
    blamed = {name for cause in analysis.causes if cause.standing.upheld for name in cause.finding_ids}
    return list(dict.fromkeys(f.fix.patch for f in findings if f.finding_id in blamed and f.fix and f.fix.verified))


def reproduction(
    repro: CommandResult | None, blamed: Sequence[Finding], unrelated_failure: str | None
) -> tuple[Reproduction, str]:
    """Decide whether the failure was reproduced, and say how.

    Only a command that okstra ran can reproduce. The writer can take that away, never grant it.
    """
    if proved := [finding.finding_id for finding in blamed if finding.reproduced]:
        return (
            Reproduction.REPRODUCED,
            f"The check that came with {proved[0]} fails on this code, and its patch mends it.",
        )
    if repro is not None:
        return _by_command(repro, unrelated_failure)
    if any(finding.proof and finding.proof.status is ProofStatus.NOT_REPRODUCED for finding in blamed):
        return Reproduction.NOT_REPRODUCED, "The check that came with the finding passes on this code."
    return Reproduction.BLOCKED_BEFORE_REPRO, "No check showed the failure. `--repro CMD` would run your own."


def _by_command(repro: CommandResult, unrelated_failure: str | None) -> tuple[Reproduction, str]:
    if repro.passed:
        return Reproduction.NOT_REPRODUCED, "The command succeeded."
    if repro.exit_code is None:
        return Reproduction.BLOCKED_BEFORE_REPRO, repro.problem or "The command could not be started."
    if unrelated_failure:
        return Reproduction.BLOCKED_BEFORE_REPRO, f"The command failed for another reason. {unrelated_failure}"
    return Reproduction.REPRODUCED, f"The command exited with {repro.exit_code}."


def _with_capped_confidence(cause: RootCause) -> RootCause:
    return cause if cause.standing.upheld else replace(cause, confidence=Confidence.LOW)


def _verbatim(symptom: str, brief: Brief) -> str:
    """The symptom if it is quoted from the brief, and otherwise the brief's title."""
    words = " ".join(symptom.split())
    return symptom.strip() if words and words in " ".join(brief.text.split()) else brief.title
