"""The first screen: the verdict, the next step, and whatever weakens them."""

from collections import Counter

from okstra.crosscheck.findings import CrossVerification, Standing
from okstra.model.words import RunOutcome
from okstra.report.blocks import Badge, Block, Callout, CommandLine, Paragraph
from okstra.report.record import Record
from okstra.report.words import standing_words, unslugged

_UNFINISHED = {
    RunOutcome.FAILED: Badge("run failed", "bad"),
    RunOutcome.REFUSED: Badge("run refused", "bad"),
    RunOutcome.INCONCLUSIVE: Badge("inconclusive", "bad"),
    RunOutcome.INTERRUPTED: Badge("run interrupted", "bad"),
    RunOutcome.WAITING: Badge("waiting for you", "warn"),
}


def is_silence(record: Record) -> bool:
    """True where an empty list of findings may only mean that agents failed."""
    if record.model_extra and record.header.stage is None and record.cross_verification == CrossVerification():
        return False  # its result, such as a fix, is no list of findings
    cut_short = record.outcome not in (RunOutcome.COMPLETED, RunOutcome.WAITING)
    return not record.cross_verification.in_view and (cut_short or any(call.failed for call in record.execution_status))


def badges(record: Record) -> list[Badge]:
    verdict = record.final_verdict
    tone = "warn" if verdict.tone == "good" and is_silence(record) else verdict.tone
    token, outcome = Badge(unslugged(verdict.verdict_token), tone), _UNFINISHED.get(record.outcome)
    if outcome is None:
        return [token, *_counts(record)]
    repeats = token.text in (outcome.text, record.outcome)
    return [*([] if repeats else [token]), outcome, *_counts(record)]


def opening(record: Record) -> list[Block]:
    verdict = record.final_verdict
    return [
        Paragraph(record.human_summary if record.human_summary != verdict.headline else ""),
        CommandLine("Next step", verdict.next_step, verdict.next_reason),
        *caveats(record),
    ]


def caveats(record: Record) -> list[Callout]:
    return [
        Callout("What failed", [caveat.text for caveat in record.caveats if caveat.is_failure], "bad"),
        Callout("Keep in mind", [caveat.text for caveat in record.caveats if not caveat.is_failure], "warn"),
    ]


def _counts(record: Record) -> list[Badge]:
    checked = record.cross_verification
    counts = Counter(finding.standing for finding in checked.in_view)
    return [Badge(f"{counts[s]} {standing_words(s, checked.self_checked)[0]}") for s in Standing if counts[s]]
