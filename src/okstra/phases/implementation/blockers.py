"""What stands in a stage's way."""

from collections.abc import Sequence

from okstra.model.answers import Severity
from okstra.model.checks import Check, Flag
from okstra.model.findings import CrossVerification, Finding
from okstra.phases.implementation.model import Round, Tried
from okstra.rules.outcome import at_the_gate


def found_by_okstra(tried: Tried, flags: Sequence[Flag]) -> list[str]:
    return [
        *([] if tried.files else ["The executor changed nothing."]),
        *(check.ending for check in tried.checks if not check.result.passed),
        *(flag.words for flag in flags if flag.blocks),
    ]


def grave(verification: CrossVerification | None) -> list[Finding]:
    """The findings that would block, were they upheld."""
    return at_the_gate(verification, Severity.HIGH) if verification else []


def blocking(verification: CrossVerification | None) -> list[Finding]:
    return [finding for finding in grave(verification) if finding.standing.upheld]


def still_wrong(made: Round, verification: CrossVerification | None) -> list[str]:
    return explained(made.blockers, made.checks, blocking(verification))


def explained(blockers: Sequence[str], checks: Sequence[Check], findings: Sequence[Finding]) -> list[str]:
    """With all that an executor who has not seen them needs."""
    failed = (check.result for check in checks if not check.result.passed)
    return [*blockers, *(f"$ {each.command}\n{each.output}" for each in failed), *map(_in_full, findings)]


def _in_full(finding: Finding) -> str:
    places = (f"- {place.label}" for place in finding.evidence if not place.status.wrong)
    return "\n".join([f"{finding.finding_id}: {finding.title}", finding.detail, *places])
