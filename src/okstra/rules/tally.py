"""Findings summed up by code alone."""

from collections import Counter

from okstra.model.findings import CrossVerification, Standing
from okstra.model.phase import Conclusion
from okstra.rules.outcome import cross_checked
from okstra.rules.text import counted

FINDINGS_ONLY = "findings-only"


def tally(verification: CrossVerification) -> str:
    """`3 findings: 2 confirmed, 1 refuted`."""
    findings, self_checked = verification.in_view, verification.self_checked
    counts = Counter(finding.standing for finding in findings)
    parts = [f"{counts[standing]} {standing.shown_as(self_checked)}" for standing in Standing if counts[standing]]
    return f"{counted(len(findings), 'finding')}: {', '.join(parts)}" if findings else "No findings"


def findings_only(verification: CrossVerification) -> Conclusion:
    """The conclusion of a run without a writer. No later phase can build on it."""
    if not cross_checked(verification):
        headline = f"The cross-check did not finish. {tally(verification)}."
        return Conclusion(verdict="inconclusive", headline=headline, tone="warn", verification=verification)
    return Conclusion(verdict=FINDINGS_ONLY, headline=f"{tally(verification)}.", verification=verification)
