"""Findings by strength, each once: the claim, its evidence, and who said what."""

from collections import Counter

from okstra.model.answers import Basis, Severity
from okstra.model.blocks import (
    Badge,
    Block,
    Card,
    Count,
    Facts,
    Inline,
    Mono,
    Notice,
    Paragraph,
    Remark,
    Section,
    Span,
    Tally,
    Tone,
    Verbatim,
)
from okstra.model.code import CommandResult
from okstra.model.convergence import VoteVerdict
from okstra.model.findings import CrossVerification, Finding, Source, Standing, Vote
from okstra.model.record import Record
from okstra.report.sections import evidence
from okstra.report.sections.verdict import is_silence
from okstra.report.words import STANDING_TONES, names, standing_words

_OPEN_CITATIONS = 2
_UNGROUNDED = "None of its citations matches the code. Check the claim yourself before you act on it."


def reproduction(result: CommandResult | None) -> Section:
    if result is None:
        return Section("Reproduction", [])
    if result.exit_code is None:
        outcome = ["Okstra could not finish the reproduction command.", result.problem or ""]
    elif result.passed:
        outcome = ["Okstra ran the reproduction command, and it passed: the failure did not show."]
    else:
        outcome = [f"Okstra ran the reproduction command, and it failed with exit code {result.exit_code}."]
    return Section("Reproduction", [Paragraph(outcome), *evidence.transcript(result.command, result.output)])


def standing_findings(record: Record) -> Section:
    checked = record.cross_verification
    cards = [card(each, checked.self_checked) for each in checked.findings if each.standing is not Standing.REFUTED]
    if is_silence(record):
        why = "Not every agent answered, so this is not a clean result. Nobody has shown that there is nothing to find."
        return Section("Findings", [Notice("No findings were collected", [why], "bad"), _tally(checked)])
    if not checked.findings and not checked.statements:
        return Section("Findings", [])
    nothing = "" if checked.findings else "The agents answered, and none of them raised a finding."
    return Section("Findings", [Paragraph(nothing), _tally(checked), *cards])


def refuted_findings(record: Record) -> Section:
    checked = record.cross_verification
    cards = [card(each, checked.self_checked) for each in checked.findings if each.standing is Standing.REFUTED]
    gaps = [card(each, checked.self_checked) for each in checked.refuted_gaps]
    unsupported = [Section("Raised by the critic, and not supported", gaps)] if gaps else []
    return Section("Refuted findings", [*cards, *unsupported], folded=True)


def _tally(checked: CrossVerification) -> Tally:
    counts = Counter(finding.standing for finding in checked.findings)
    return Tally([Count(counts[s], *standing_words(s, checked.self_checked), STANDING_TONES[s]) for s in Standing])


def card(finding: Finding, self_checked: bool) -> Card:
    blocks = [
        Notice("Ungrounded", [_UNGROUNDED] if finding.ungrounded else [], "bad"),
        Paragraph(finding.detail),
        _support(finding),
        *_citations(finding),
        *([evidence.proof(finding.proof)] if finding.proof else []),
        *(_source(source, finding) for source in finding.sources if not _is_shown(source, finding)),
        *(_vote(vote, finding) for vote in _standing_votes(finding)),
        Section("Earlier rounds", [_vote(vote, finding) for vote in _earlier_votes(finding)], folded=True),
    ]
    return Card(finding.title, blocks, finding.finding_id, _badges(finding, self_checked))


def _badges(finding: Finding, self_checked: bool) -> list[Badge]:
    name, _ = standing_words(finding.standing, self_checked)
    grave = finding.severity.at_least(Severity.HIGH) and finding.standing is not Standing.REFUTED
    return [
        Badge(name, STANDING_TONES[finding.standing]),
        Badge(f"{finding.severity} severity", "bad" if grave else "neutral"),
        *([Badge("reproduced", "good")] if finding.reproduced else []),
    ]


def _support(finding: Finding) -> Facts:
    """A source that agrees with its own finding adds nothing, so it is not counted again."""
    finders, votes = finding.raised_by, _standing_votes(finding)
    agreed = [vote.worker for vote in votes if _supports(vote) and vote.worker not in finders]
    rows: list[tuple[str, Inline]] = [
        (f"Found independently by {len(finders)}" if len(finders) > 1 else "Raised by", names(finders)),
        ("Agreed when asked", names(agreed)),
        ("Disagreed", names(vote.worker for vote in votes if vote.verdict is VoteVerdict.DISAGREE)),
        ("Tickets", [Mono(ticket) for ticket in finding.ticket_ids]),
    ]
    return Facts(rows)


def _citations(finding: Finding) -> list[Block]:
    """The first few are open, and so is every wrong one."""
    first, rest = finding.evidence[:_OPEN_CITATIONS], finding.evidence[_OPEN_CITATIONS:]
    wrong, more = [each for each in rest if each.status.wrong], [each for each in rest if not each.status.wrong]
    if not first:
        return [Paragraph("It cites no code.", quiet=True)]
    return [*evidence.citations([*first, *wrong]), Section("More citations", evidence.citations(more), folded=True)]


def _is_shown(source: Source, finding: Finding) -> bool:
    return (source.title, source.detail) == (finding.title, finding.detail)


def _source(source: Source, finding: Finding) -> Remark:
    words = [Paragraph(source.title if source.title != finding.title else ""), Paragraph(source.detail)]
    return Remark([Verbatim(source.worker), Badge("in its own words")], words)


def _standing_votes(finding: Finding) -> list[Vote]:
    """Each voter's last word, those in favour first. A failed call does not erase an earlier vote."""
    last: dict[str, Vote] = {}
    for vote in finding.votes:
        if vote.verdict is not VoteVerdict.VERIFICATION_ERROR or vote.worker not in last:
            last[vote.worker] = vote
    return sorted(last.values(), key=lambda vote: list(VoteVerdict).index(vote.verdict))


def _earlier_votes(finding: Finding) -> list[Vote]:
    standing = _standing_votes(finding)
    return [vote for vote in finding.votes if vote not in standing]


def _supports(vote: Vote) -> bool:
    return vote.verdict in (VoteVerdict.AGREE, VoteVerdict.SUPPLEMENT)


def _vote(vote: Vote, finding: Finding) -> Remark:
    stance, tone = _stance(vote, own=vote.worker in finding.raised_by)
    several_rounds = any(other.round != vote.round for other in finding.votes)
    speaker: list[Span] = [Verbatim(vote.worker), Badge(stance, tone), f"round {vote.round}" if several_rounds else ""]
    return Remark(speaker, [Paragraph(vote.explanation), *evidence.citations(vote.evidence, finding.evidence)], tone)


def _stance(vote: Vote, own: bool) -> tuple[str, Tone]:
    if vote.verdict is VoteVerdict.VERIFICATION_ERROR:
        return "gave no vote", "neutral"
    if vote.verdict is VoteVerdict.DISAGREE:
        countered = vote.basis is Basis.COUNTER_EVIDENCE
        return ("disagrees, with counter-evidence", "bad") if countered else ("is not convinced", "warn")
    if own:
        return "stands by it, which adds no support", "neutral"
    return "agrees" if vote.verdict is VoteVerdict.AGREE else "agrees, with a reservation", "good"
