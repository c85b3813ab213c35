"""The comment on a pull request. Its first line, which readers do not see, carries the history to the next runner."""

import base64
import re
import zlib
from collections.abc import Callable, Iterator

from okstra.crosscheck.findings import Finding, Standing
from okstra.crosscheck.rules import tally
from okstra.model.base import replace
from okstra.report.blocks import Badge, Block, Bullets, Callout, Document, Inline, Mono, Paragraph, Section, Verbatim
from okstra.report.markdown import draw_markdown
from okstra.report.record import Record
from okstra.report.words import (
    STANDING_TONES,
    by_weight,
    clock,
    corrections_of,
    lesser_in_words,
    proof_marks,
    standing_words,
)
from okstra.review.records import CodeReview, FindingState, Remembered, ReviewHistory, Seen, Tracked
from okstra.review.rules.carrying import history_after
from okstra.review.rules.identity import shareable
from okstra.review.verdict import STATE_NAMES
from okstra.text import one_line

OPENING = "<!-- okstra-review "

# GitHub takes 65,536 characters.
_ROOM_FOR_HISTORY = 25_000
_ROOM_FOR_TEXT = 40_000
_LARGEST_HISTORY = 5_000_000

_Redact = Callable[[str], str]


def comment_for(record: Record, review: CodeReview, redact: _Redact) -> str:
    """Write the comment, listing fewer findings until it fits."""
    shown = len(review.history)
    while len(text := _visible_text(record, review, shown, redact)) > _ROOM_FOR_TEXT and shown:
        shown //= 2
    return f"{OPENING}{_packed_history(history_after(record))} -->\n{text}"


def history_in(comment: str) -> ReviewHistory:
    """Read the history from a comment. One that was edited by hand may have none."""
    try:
        packed = base64.b64decode(comment.removeprefix(OPENING).partition(" ")[0])
        return ReviewHistory.model_validate_json(zlib.decompressobj().decompress(packed, _LARGEST_HISTORY))
    except (ValueError, zlib.error):
        return ReviewHistory()


def _packed_history(history: ReviewHistory) -> str:
    """Compress as much of the history as fits."""
    packed = (
        base64.b64encode(zlib.compress(each.model_dump_json(exclude_defaults=True).encode(), 9))
        for each in _ever_smaller(history)
    )
    return next(each for each in packed if len(each) <= _ROOM_FOR_HISTORY).decode()


def _ever_smaller(history: ReviewHistory) -> Iterator[ReviewHistory]:
    """The history with no code in it, then without checks, details, what was seen, and the weakest findings.

    What was seen goes before any finding, since the next review has to find that one again.
    """
    findings = [_shared(known) for known in history.findings if known.standing is not Standing.REFUTED]
    seen = replace(history.seen, statements=[replace(each, lens="", unknowns=[]) for each in history.seen.statements])
    history = replace(history, findings=findings, seen=seen, summary="")
    yield history
    yield replace(history, findings=[replace(known, check=None) for known in findings])
    findings = [replace(known, check=None, detail="") for known in findings]
    yield replace(history, findings=findings)
    while True:
        yield replace(history, findings=findings, seen=Seen())
        findings = findings[: len(findings) * 3 // 4]


def _shared(known: Remembered) -> Remembered:
    return replace(shareable(known), finding=None, check=None if known.check and known.check.private else known.check)


def _visible_text(record: Record, review: CodeReview, shown: int, redact: _Redact) -> str:
    """Draw what readers see. Each text is redacted first, since cutting or escaping it would hide a secret."""
    verification = record.cross_verification
    tracked = {each.finding_id: each for each in review.history}
    standing, lesser = by_weight(verification.in_view)
    left = [each for each in review.history if each.finding_id is None]
    cut = max(len(standing), len(lesser), len(left)) > shown

    def listed(findings: list[Finding]) -> Bullets:
        return Bullets([_entry(record, review, each, tracked[each.finding_id], redact) for each in findings[:shown]])

    body: list[Block] = [
        Paragraph(one_line(redact(record.human_summary), 2000)),
        Callout("Mind", [one_line(redact(caveat.text), 400) for caveat in record.caveats[:20]]),
        Section("Findings", [listed(standing), Section(lesser_in_words(lesser), [listed(lesser)], folded=True)]),
        Section(
            "From earlier reviews",
            [Bullets([[Badge(STATE_NAMES[each.state]), "·", redact(each.title)] for each in left[:shown]])],
        ),
        Paragraph(f"{tally(verification)}.{' The full report lists them all.' if cut else ''}"),
    ]
    document = Document(
        kind=f"Okstra review {review.round}",
        task_key=review.target.head_commit[:12],
        date=clock(record.header.created_at),
        subject="",
        headline=record.final_verdict.headline,
        badges=[Badge(record.final_verdict.verdict_token, record.final_verdict.tone)],
        body=body,
    )
    # The renderer puts mentions in code spans, which silences people; bots read the raw text, so break them as well.
    return re.sub(r"@(?=\w)", "@\u200b", draw_markdown(document)).replace("<!--", "<\u200b!--").replace("# ", "### ", 1)


def _entry(record: Record, review: CodeReview, finding: Finding, tracked: Tracked, redact: _Redact) -> Inline:
    name, _ = standing_words(finding.standing, record.cross_verification.self_checked)
    marks = [
        finding.severity,
        *(
            [STATE_NAMES[tracked.state]]
            if review.round > 1 and tracked.state in (FindingState.NEW, FindingState.OPEN)
            else []
        ),
        *proof_marks(finding),
        *["its citation is not in the code"] * finding.ungrounded,
        *["dismissed"] * bool(finding.dismissed),
    ]
    return [
        Badge(name, STANDING_TONES[finding.standing]),
        Verbatim(f"({', '.join(marks)})"),
        Mono(one_line(redact(finding.evidence[0].label), 200) if finding.evidence else ""),
        f"{one_line(redact(finding.title), 300).rstrip('.')}.",
        one_line(redact(finding.detail), 500),
        *(one_line(redact(f"Correction by {who}: {text}"), 300) for who, text in corrections_of(finding)),
        Mono(tracked.identity),
    ]
