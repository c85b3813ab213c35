"""Findings summed up by code alone."""

from collections import Counter
from collections.abc import Sequence

from okstra.model.findings import CrossVerification, Finding, Standing
from okstra.model.phase import Conclusion
from okstra.rules.outcome import cross_checked
from okstra.rules.text import counted


def tally(findings: Sequence[Finding]) -> str:
    """`3 findings: 2 confirmed, 1 refuted`."""
    counts = Counter(finding.standing for finding in findings)
    parts = [f"{counts[standing]} {standing}" for standing in Standing if counts[standing]]
    return f"{counted(len(findings), 'finding')}: {', '.join(parts)}" if findings else "No findings"


def findings_only(verification: CrossVerification) -> Conclusion:
    """The conclusion of a run without a writer. No later phase can build on it."""
    if not cross_checked(verification):
        headline = f"The cross-check did not finish. {tally(verification.findings)}."
        return Conclusion(verdict="inconclusive", headline=headline, tone="warn", verification=verification)
    return Conclusion(verdict="findings-only", headline=f"{tally(verification.findings)}.", verification=verification)
