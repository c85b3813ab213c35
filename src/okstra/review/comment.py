"""What a review writes on a pull request: a summary, and a thread for each finding that matters.

The first line of each, which readers do not see, carries history to the next runner.
"""

import base64
import re
import shlex
import zlib
from collections.abc import Collection, Iterator, Sequence

from okstra.crosscheck.findings import Finding, Standing
from okstra.crosscheck.rules import tally
from okstra.model.base import replace
from okstra.model.secrets import REDACTED
from okstra.model.words import Severity
from okstra.report.blocks import (
    Badge,
    Block,
    Bullets,
    Callout,
    Code,
    CodeListing,
    Document,
    Mono,
    Paragraph,
    Section,
    Span,
    Verbatim,
)
from okstra.report.markdown import draw_blocks, draw_markdown
from okstra.report.record import Record
from okstra.report.sections.evidence import transcript
from okstra.report.words import (
    STANDING_TONES,
    by_weight,
    corrected_tests_in_words,
    corrections_of,
    is_mended,
    lesser_in_words,
    proof_in_words,
    proof_marks,
    runs_in_words,
    standing_words,
)
from okstra.review.records import CodeReview, FindingState, Remembered, ReviewHistory, Seen
from okstra.review.rules.carrying import history_after
from okstra.review.rules.stored import shareable
from okstra.review.verdict import STATE_NAMES
from okstra.text import clock, counted, one_line
from okstra.workspace.forges import without_commands

SUMMARY, THREAD, _CLOSED = "<!-- okstra-review ", "<!-- okstra-finding ", "<!-- okstra-closed "

_STARTED_OVER = "**Not raised again** by a review that started over."
# GitHub takes 65,536 characters.
_ROOM_FOR_HISTORY = 25_000
_ROOM_FOR_TEXT = 40_000
_ROOM_FOR_A_PART = 12_000
_LARGEST_HISTORY = 5_000_000

# People are not notified from a code span, but bots read the raw text. `!12` is a merge request.
_ACTIVE = re.compile(r"(?<=@)(?=\w)|(?<=!)(?=\d)|(?<=<)(?=!--)|(?<=[`~]{3})(?=\s*suggestion)", re.IGNORECASE)


class Comments:
    """The texts of one review. The record must be redacted already: cutting or escaping would hide a secret."""

    def __init__(self, record: Record, review: CodeReview) -> None:
        self._record, self._review, self._history = record, review, history_after(record)
        self._tracked = {each.identity: each for each in review.history}
        self.worth_a_thread = [
            each
            for each in record.cross_verification.findings
            if each.standing.upheld and each.severity.at_least(Severity.MEDIUM) and not each.dismissed
        ]

    def summary(self, with_threads: Collection[str], notes: Sequence[str]) -> str:
        """Write the summary. Until it fits, it gives fewer proofs and patches, and then lists fewer findings."""
        shown, in_full = len(self._tracked), [each for each in self.worth_a_thread if each.identity not in with_threads]
        while True:
            parts = [self._overview(shown, with_threads, notes), *map(self._evidence, in_full)]
            if len(text := "\n".join(filter(None, parts))) <= _ROOM_FOR_TEXT or not shown:
                return f"{SUMMARY}{_packed(self._history)} -->\n{text}"
            shown, in_full = (shown, in_full[: len(in_full) // 2]) if in_full else (shown // 2, [])

    def heading(self, threads: int) -> str:
        return f"Okstra review {self._review.round}: {counted(threads, 'finding')} on the lines."

    def thread(self, finding: Finding, suggestion: tuple[str, str] | None = None) -> str:
        """Write a finding's comment. `suggestion` is the language of its code block, and its lines."""
        own = [each for each in self._history.findings if each.identity == finding.identity]
        packed = _packed(ReviewHistory(round=self._review.round, findings=own))
        words: list[Block] = [
            Paragraph([Badge(one_line(finding.title, 300), "bad")]),
            Paragraph([*self._marks(finding), Mono(finding.identity or "")]),
            Paragraph(one_line(finding.detail, 2000)),
            *map(Paragraph, _corrections(finding)[:5]),
        ]
        patch = "```{}\n{}```".format(*suggestion) if suggestion else _patch(finding)
        parts = (_as_text(draw_blocks(words)), patch, _proof(finding))
        return f"{THREAD}{finding.identity} {packed} -->\n" + "\n\n".join(filter(None, parts))

    def closed(self, thread: str) -> str | None:
        """A thread's comment with the reason why it is closed, or None if its finding is not settled."""
        identity, commit = identity_in(thread), self._review.target.head_commit[:12]
        if not (its := self._tracked.get(identity)):
            return _closed(thread, _STARTED_OVER) if self._was_reviewed_afresh(thread) else None
        reasons = [
            (its.state is FindingState.FIXED, f"**Fixed** in {commit}: its check passes now."),
            (its.state is FindingState.GONE, f"**Gone** in {commit}."),
            (its.standing is Standing.REFUTED, "**Withdrawn**: a later review refuted it."),
            (its.dismissed is not None, "**Dismissed**."),
        ]
        return next((_closed(thread, words) for holds, words in reasons if holds), None)

    def _was_reviewed_afresh(self, thread: str) -> bool:
        """Whether this review, which has forgotten the thread's finding, came later and saw all of its code."""
        review, posted = self._review, history_in(thread)
        cited = {anchor.path for each in posted.findings for anchor in each.anchors}
        saw_it = review.whole and cited.isdisjoint(each.path for each in review.not_reviewed)
        return saw_it and bool(posted.findings) and posted.round < review.round

    def _overview(self, shown: int, with_threads: Collection[str], notes: Sequence[str]) -> str:
        record, review = self._record, self._review
        standing, lesser = by_weight(record.cross_verification.in_view)
        left = [each for each in review.history if each.finding_id is None]
        cut = max(len(standing), len(lesser), len(left)) > shown
        caveats = [*notes, *(caveat.text for caveat in record.caveats[:20])]

        def listed(findings: list[Finding]) -> Bullets:
            return Bullets([self._entry(each, each.identity in with_threads) for each in findings[:shown]])

        body: list[Block] = [
            Paragraph(one_line(record.human_summary, 2000)),
            Callout("Mind", [one_line(text, 400) for text in caveats]),
            Section("Findings", [listed(standing), Section(lesser_in_words(lesser), [listed(lesser)], folded=True)]),
            Section(
                "From earlier reviews",
                [Bullets([[Badge(STATE_NAMES[each.state]), "·", each.title] for each in left[:shown]])],
            ),
            Paragraph(f"{tally(record.cross_verification)}.{' The full report lists them all.' if cut else ''}"),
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
        return _as_text(draw_markdown(document)).replace("# ", "### ", 1)

    def _entry(self, finding: Finding, has_thread: bool) -> list[Span]:
        more = ["See its thread."] if has_thread else [one_line(finding.detail, 500), *_corrections(finding)]
        title = f"{one_line(finding.title, 300).rstrip('.')}."
        return [*self._marks(finding), title, *more, Mono(finding.identity or "")]

    def _marks(self, finding: Finding) -> list[Span]:
        """How a finding stands, and where it is."""
        name, _ = standing_words(finding.standing, self._record.cross_verification.self_checked)
        state = self._tracked[finding.identity or ""].state
        marks = [
            finding.severity,
            *[STATE_NAMES[state]] * (self._review.follows_another and state in (FindingState.NEW, FindingState.OPEN)),
            *proof_marks(finding),
            *["its citation is not in the code"] * finding.ungrounded,
            *["dismissed"] * bool(finding.dismissed),
        ]
        place = one_line(finding.evidence[0].label, 200) if finding.evidence else ""
        return [Badge(name, STANDING_TONES[finding.standing]), Verbatim(f"({', '.join(marks)})"), Mono(place)]

    @staticmethod
    def _evidence(finding: Finding) -> str:
        """The patch and the proof of a finding that has no thread to hold them."""
        parts = [part for part in (_patch(finding), _proof(finding)) if part]
        heading = _as_text(draw_blocks([Paragraph([Badge(one_line(finding.title, 300), "bad")])]))
        return "\n\n".join([heading, *parts]) + "\n" if parts else ""


def identity_in(thread: str) -> str:
    return thread.removeprefix(THREAD).partition(" ")[0]


def history_in(comment: str) -> ReviewHistory:
    """Read the history from a summary or a thread. One that was edited by hand may have none."""
    try:
        packed = base64.b64decode(comment.partition(" -->")[0].rpartition(" ")[2])
        return ReviewHistory.model_validate_json(zlib.decompressobj().decompress(packed, _LARGEST_HISTORY))
    except (ValueError, zlib.error):
        return ReviewHistory()


def _closed(thread: str, reason: str) -> str:
    visible = thread.partition("\n")[2]
    return f"{_CLOSED}{identity_in(thread)} -->\n{reason}\n\n{visible}"


def _corrections(finding: Finding) -> list[str]:
    return [one_line(f"Correction by {who}: {text}", 300) for who, text in corrections_of(finding)]


def _proof(finding: Finding) -> str:
    """What the check shows, with its files and its output, folded."""
    if not (proof := finding.proof):
        return ""
    shows = Paragraph(one_line(proof_in_words(finding), 500))
    files = [CodeListing(Mono(file.path), file.path, file.content.splitlines(), 1) for file in proof.script.files]
    whole: list[Block] = [shows, *files, *transcript(shlex.join(proof.script.command), proof.output)]
    if len(draw_blocks(whole)) > _ROOM_FOR_A_PART:
        whole = [shows, Paragraph("The check is too long for a comment. The full report has it.")]
    title = f"The check {runs_in_words(proof) or 'could not run'}"
    return _as_text(draw_blocks([Section(title, whole, folded=True)]))


def _patch(finding: Finding) -> str:
    """Its verified patch as a diff. No line of one can be a command, so it stays exact, to be copied."""
    if not (finding.fix and is_mended(finding)):
        return ""
    if len(finding.fix.patch) > _ROOM_FOR_A_PART:
        return "Its verified patch is too long for a comment. The full report has it."
    about_tests = _as_text(draw_blocks([Paragraph(corrected_tests_in_words(finding.fix.corrected_tests))]))
    return "\n\n".join(filter(None, [about_tests.strip(), draw_blocks([Code(finding.fix.patch, "diff")])]))


def _as_text(markdown: str) -> str:
    """Break, with an invisible space, whatever a host or a bot would act on."""
    return without_commands(_ACTIVE.sub("\u200b", markdown))


def _packed(history: ReviewHistory) -> str:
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
    """A finding with no code in it. A check that holds a secret stays here, and one that held one no longer runs."""
    is_private = known.check and (known.check.private or REDACTED in known.check.script.model_dump_json())
    return replace(shareable(known), finding=None, check=None if is_private else known.check)
