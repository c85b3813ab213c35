"""What stands in a stage's way, with all that an executor who has not seen it needs."""

from collections.abc import Sequence

from okstra.model.checks import Check
from okstra.model.findings import Finding


def explained(blockers: Sequence[str], checks: Sequence[Check], findings: Sequence[Finding]) -> list[str]:
    failed = (check.result for check in checks if not check.result.passed)
    return [*blockers, *(f"$ {each.command}\n{each.output}" for each in failed), *map(_in_full, findings)]


def _in_full(finding: Finding) -> str:
    places = (f"- {place.label}" for place in finding.evidence if not place.status.wrong)
    return "\n".join([f"{finding.finding_id}: {finding.title}", finding.detail, *places])
