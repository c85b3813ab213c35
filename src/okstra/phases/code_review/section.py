"""A review in the report: what it covered, and what changed since the last one."""

from okstra.model.blocks import Badge, Block, Facts, Inline, Mono, Ref, Section, Table, Tone, Verbatim
from okstra.model.findings import Standing
from okstra.model.review import Fate, Tracked
from okstra.phases.code_review.conclusion import FATES
from okstra.phases.code_review.model import CodeReview
from okstra.report.sections.changes import files_table
from okstra.rules.text import counted

_TONES: dict[Fate, Tone] = {Fate.NEW: "warn", Fate.OPEN: "bad", Fate.GONE: "good", Fate.NOT_RAISED_AGAIN: "neutral"}


def section(review: CodeReview) -> list[Block]:
    lines = f"+{sum(file.added for file in review.files):,} −{sum(file.removed for file in review.files):,}"
    facts: list[tuple[str, Inline]] = [
        ("Reviewed", [counted(len(review.files), "file"), Verbatim(f"({lines})")]),
        ("Against", Mono(review.target.base_commit[:12])),
    ]
    left_out = Table(["File", "Why"], [[Mono(each.path), each.reason] for each in review.not_reviewed])
    files = files_table(review.files)
    return [
        _since_last_time(review),
        Section(
            "The change", [Facts(facts), Section("Not reviewed", [left_out]), Section("Files", [files], folded=True)]
        ),
    ]


def _since_last_time(review: CodeReview) -> Section:
    rows = [_history_row(each) for each in review.history if each.standing is not Standing.REFUTED]
    return Section("Since the last review", [Table(["State", "Finding", "File"], rows if review.round > 1 else [])])


def _history_row(tracked: Tracked) -> list[Inline]:
    state = [Badge(FATES[tracked.state], _TONES[tracked.state]), *([Badge("dismissed")] if tracked.dismissed else [])]
    return [state, Ref(tracked.finding_id) if tracked.finding_id else tracked.title, Mono(tracked.anchor.path)]
