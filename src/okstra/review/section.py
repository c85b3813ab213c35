"""A review's part of the report: the findings, what became of earlier ones, and the change."""

from collections.abc import Sequence

from okstra.crosscheck.findings import Standing
from okstra.model.words import Severity
from okstra.report.blocks import Badge, Block, Facts, Inline, Mono, Ref, Section, Table, Tone, Verbatim
from okstra.report.record import Record
from okstra.report.sections.change import diff_of
from okstra.report.sections.findings import standing_findings
from okstra.report.words import lesser_in_words
from okstra.review.records import CodeReview, FindingState, Tracked
from okstra.review.verdict import STATE_NAMES
from okstra.text import counted

_STILL_THERE: dict[FindingState, Tone] = {
    FindingState.NEW: "warn",
    FindingState.OPEN: "bad",
    FindingState.NOT_RAISED_AGAIN: "neutral",
}


def section(record: Record, review: CodeReview) -> list[Block]:
    known = [each for each in review.history if each.standing is not Standing.REFUTED and review.follows_another]
    states = {each.finding_id: _state(each) for each in known if each.finding_id}
    return [standing_findings(record, listed=True, marks=states), _since_last_time(known), _change(record, review)]


def _change(record: Record, review: CodeReview) -> Section:
    lines = f"+{sum(file.added for file in review.files):,} −{sum(file.removed for file in review.files):,}"
    facts: list[tuple[str, Inline]] = [
        ("Reviewed", [counted(len(review.files), "file"), Verbatim(f"({lines})")]),
        ("Against", Mono(review.target.base_commit[:12])),
    ]
    left_out = Table(["File", "Why"], [[Mono(each.path), each.reason] for each in review.not_reviewed])
    diff = diff_of(review.files, record.cross_verification.in_view)
    return Section("The change", [Facts(facts), *diff, Section("Not reviewed", [left_out])])


def _since_last_time(known: Sequence[Tracked]) -> Section:
    shown = [each for each in known if each.severity.at_least(Severity.MEDIUM)]
    lesser = [each for each in known if not each.severity.at_least(Severity.MEDIUM)]
    fold = Section(lesser_in_words(lesser), [_history(lesser)], folded=True)
    return Section("Since the last review", [_history(shown), fold])


def _history(known: Sequence[Tracked]) -> Table:
    return Table(["State", "Finding", "Severity", "File"], list(map(_row, known)))


def _row(tracked: Tracked) -> list[Inline]:
    state = [_state(tracked), *([Badge("dismissed")] if tracked.dismissed else [])]
    return [state, [Ref(tracked.finding_id or ""), tracked.title], tracked.severity, Mono(tracked.anchor.path)]


def _state(tracked: Tracked) -> Badge:
    return Badge(STATE_NAMES[tracked.state], _STILL_THERE.get(tracked.state, "good"))
