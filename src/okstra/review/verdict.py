"""A review's verdict and its report section. Code words the verdict, so no summary can make a bad review look clean."""

from collections import Counter

from okstra.crosscheck.findings import CrossVerification, Standing
from okstra.crosscheck.narrative import Narrative
from okstra.model.diff import Omission, excused_caveats, unseen_in_words
from okstra.model.manifest import Caveat
from okstra.model.words import Severity
from okstra.report.blocks import Tone
from okstra.review.outside import Outside
from okstra.review.records import CodeReview, FindingState
from okstra.run.outcome import Conclusion, at_the_gate, cross_checked
from okstra.text import counted

STATE_NAMES = {
    FindingState.NEW: "new",
    FindingState.FIXED: "fixed",
    FindingState.GONE: "gone",
    FindingState.OPEN: "still open",
    FindingState.NOT_RAISED_AGAIN: "not raised again",
}


def conclusion(
    review: CodeReview, verification: CrossVerification | None, outside: Outside, summary: str, fail_on: Severity | None
) -> Conclusion:
    """Conclude a review. There is no verification where there is neither a file to read nor an open finding."""
    left_out = {each.path: Omission(each.reason) for each in review.not_reviewed}
    unseen = sum(reason.unseen for reason in left_out.values())
    missed = _missed(unseen, outside)
    verdict, tone, words = _verdict(verification, fail_on or Severity.MEDIUM, missed, has_files=bool(left_out))
    headline = f"{words} {_changes_in_words(review)}".strip()
    return Conclusion(
        verdict=verdict,
        headline=headline,
        tone=tone,
        inconclusive=bool(missed),
        verification=verification,
        narrative=Narrative(headline=headline, summary=summary),
        deliverable=review,
        caveats=[
            *(Caveat(kind="unseen-code", text=text, is_failure=True) for text in unseen_in_words(left_out)),
            *excused_caveats(left_out),
            *outside.caveats,
        ],
        replaces_caveats=["withheld-secrets"],  # those files are named above, with the others that were left out
    )


def _missed(unseen: int, outside: Outside) -> str | None:
    if unseen:
        return f"Nobody saw {counted(unseen, 'changed file')}"
    return "Another tool's findings may be missing" if outside.incomplete else None


def _verdict(
    verification: CrossVerification | None, threshold: Severity, missed: str | None, *, has_files: bool
) -> tuple[str, Tone, str]:
    grave = at_the_gate(verification, threshold) if verification else []
    if upheld := sum(finding.standing.upheld for finding in grave):
        return (
            "changes-needed",
            "bad",
            f"{counted(upheld, 'problem')} of {threshold} severity or worse survived the cross-check.",
        )
    if missed:
        return "inconclusive", "warn", f"{missed}, so this review clears nothing."
    if verification is None:
        why = "Every changed file is left out, so no agent was asked" if has_files else "No change is left to review"
        return "nothing-to-review", "neutral", f"{why}."
    if not cross_checked(verification):
        return "inconclusive", "warn", "The cross-check did not finish, so this review clears nothing."
    if grave:
        return (
            "needs-a-look",
            "warn",
            f"{counted(len(grave), 'possible problem')} could be neither confirmed nor refuted.",
        )
    if minor := len(at_the_gate(verification, Severity.INFO)):
        return (
            "minor-findings",
            "good",
            f"Nothing of {threshold} severity or worse stands; {counted(minor, 'lesser finding')} to read.",
        )
    dismissed = any(finding.dismissed for finding in verification.in_view)
    return "clean", "good", f"No finding stands{' but what you dismissed' if dismissed else ''}."


def _changes_in_words(review: CodeReview) -> str:
    counts = Counter(each.state for each in review.history if each.standing is not Standing.REFUTED)
    changes = ", ".join(f"{counts[state]} {words}" for state, words in STATE_NAMES.items() if counts[state])
    return f"Since the last review: {changes}." if review.round > 1 and changes else ""
