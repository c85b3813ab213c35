"""The comment on a pull request. Its first line, which readers do not see, carries the history to the next runner."""

import base64
import re
import zlib
from collections.abc import Callable

from okstra.crosscheck.findings import Finding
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
from okstra.review.records import CodeReview, FindingState, ReviewHistory, Tracked
from okstra.review.rules.identity import shareable, worth_remembering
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
    return f"{OPENING}{_packed_history(review)} -->\n{text}"


def history_in(comment: str) -> ReviewHistory:
    """Read the history from a comment. One that was edited by hand may have none."""
    try:
        packed = base64.b64decode(comment.removeprefix(OPENING).partition(" ")[0])
        return ReviewHistory.model_validate_json(zlib.decompressobj().decompress(packed, _LARGEST_HISTORY))
    except (ValueError, zlib.error):
        return ReviewHistory()


def _packed_history(review: CodeReview) -> str:
    """Compress the history. If not all fits, the details go first, and then the weakest findings."""
    findings = [shareable(known) for known in worth_remembering(review.history)]
    while True:
        history = ReviewHistory(round=review.round, findings=findings).model_dump_json(exclude_defaults=True)
        packed = base64.b64encode(zlib.compress(history.encode(), 9)).decode()
        if len(packed) <= _ROOM_FOR_HISTORY:
            return packed
        brief = [replace(known, detail="") for known in findings]
        findings = brief if brief != findings else findings[: len(findings) * 3 // 4]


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
