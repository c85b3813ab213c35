"""A review's verdict. Code words it, so that no summary can make a bad review look clean."""

from collections import Counter
from collections.abc import Sequence

from okstra.crosscheck.findings import CrossVerification, Standing
from okstra.crosscheck.narrative import Narrative
from okstra.model.base import replace
from okstra.model.diff import Omission, excused_caveats, unseen_in_words
from okstra.model.manifest import Caveat
from okstra.model.words import Severity
from okstra.report.blocks import Tone
from okstra.report.record import FinalVerdict, Record
from okstra.review.outside import Outside, may_lack_findings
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
    missed = _missed(review, outside.caveats)
    verdict, tone, headline = _judged(review, verification, missed, fail_on)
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


def judged_again(record: Record, review: CodeReview, fail_on: Severity | None) -> FinalVerdict:
    """The verdict of a record whose findings have been dismissed or restored since it was written."""
    missed = _missed(review, record.caveats)
    verdict, tone, headline = _judged(review, record.cross_verification, missed, fail_on)
    return replace(record.final_verdict, verdict_token=verdict, tone=tone, headline=headline)


def _missed(review: CodeReview, caveats: Sequence[Caveat]) -> str | None:
    if unseen := sum(Omission(each.reason).unseen for each in review.not_reviewed):
        return f"Nobody saw {counted(unseen, 'changed file')}"
    return "Another tool's findings may be missing" if may_lack_findings(caveats) else None


def _judged(
    review: CodeReview, verification: CrossVerification | None, missed: str | None, fail_on: Severity | None
) -> tuple[str, Tone, str]:
    """The verdict, its tone and its headline."""
    threshold = fail_on or Severity.MEDIUM
    verdict, tone, words = _verdict(verification, threshold, missed, has_files=bool(review.not_reviewed))
    return verdict, tone, f"{words} {_changes_in_words(review)}".strip()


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
    return f"Since the last review: {changes}." if review.follows_another and changes else ""
