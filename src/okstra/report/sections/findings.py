"""Findings by strength, each once: the claim, its evidence, and who said what."""

from collections import Counter
from collections.abc import Sequence

from okstra.crosscheck.answers import Basis
from okstra.crosscheck.convergence.records import VoteVerdict
from okstra.crosscheck.convergence.tables import latest_usable
from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import CrossVerification, Finding, Source, Standing, Vote
from okstra.model.code import CommandResult
from okstra.model.words import Severity
from okstra.report.blocks import (
    Badge,
    Block,
    Callout,
    Card,
    Count,
    Counts,
    Paragraph,
    Remark,
    Section,
    Span,
    Tone,
    Verbatim,
)
from okstra.report.record import Record
from okstra.report.sections import evidence
from okstra.report.sections.verdict import is_silence
from okstra.report.words import STANDING_TONES, dotted, names, standing_words
from okstra.text import counted

_OPEN_CITATIONS = 2
_SILENCE = "The run or one of its calls failed, so this is not a clean result: there may be something to find."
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
    if is_silence(record):
        return Section("Findings", [Callout("No findings were collected", [_SILENCE], "bad"), _tally(checked)])
    if not checked.findings and not checked.statements:
        return Section("Findings", [])
    nothing = "" if checked.in_view else "The agents answered, and none of them raised a finding."
    cards = [_card(each, checked) for each in checked.findings if each.standing is not Standing.REFUTED]
    gaps = Section("Raised by the critic, and still in doubt", [_card(gap, checked) for gap in checked.disputed_gaps])
    return Section("Findings", [_analysers(record), Paragraph(nothing), _tally(checked), *cards, gaps])


def refuted_findings(record: Record) -> Section:
    checked = record.cross_verification
    cards = [_card(each, checked) for each in checked.findings if each.standing is Standing.REFUTED]
    gaps = Section("Raised by the critic", [_card(gap, checked) for gap in checked.refuted_gaps])
    return Section("Refuted findings", [*cards, gaps], folded=True)


def _analysers(record: Record) -> Paragraph:
    """Name the agents that answered, with their models."""
    served = {call.worker: call.model_served for call in record.execution_status if call.model_served}
    models = {worker.id: worker.model for worker in record.roster if worker.model != "default"} | served
    answered = [statement.worker for statement in record.cross_verification.statements]
    who = names(f"{worker} ({models[worker]})" if worker in models else worker for worker in answered)
    label = "Each of these agents worked without seeing the others:" if len(answered) > 1 else "One agent answered:"
    return Paragraph([label, who] if answered else "")


def _tally(checked: CrossVerification) -> Counts:
    counts = Counter(finding.standing for finding in checked.in_view)
    return Counts([Count(counts[s], *standing_words(s, checked.self_checked), STANDING_TONES[s]) for s in Standing])


def _card(finding: Finding, checked: CrossVerification) -> Card:
    blocks = [
        _support(finding, {statement.worker for statement in checked.statements}),
        Callout("Ungrounded", [_UNGROUNDED] if finding.ungrounded else [], "bad"),
        Callout("Dismissed by the user", [Verbatim(finding.dismissed)] if finding.dismissed else [], "neutral"),
        *_claim(finding),
        *_citations(finding),
        *([evidence.proof(finding.proof)] if finding.proof else []),
        *_votes(finding),
    ]
    return Card(finding.title, blocks, finding.finding_id, _badges(finding, checked.self_checked))


def _badges(finding: Finding, self_checked: bool) -> list[Badge]:
    name, _ = standing_words(finding.standing, self_checked)
    severity = "informational" if finding.severity is Severity.INFO else f"{finding.severity} severity"
    grave = finding.severity.at_least(Severity.HIGH) and finding.standing is not Standing.REFUTED
    return [
        Badge(name, STANDING_TONES[finding.standing]),
        Badge(severity, "bad" if grave else "neutral"),
        *([Badge("reproduced", "good")] if finding.reproduced else []),
        *([Badge("dismissed")] if finding.dismissed else []),
    ]


def _support(finding: Finding, analysers: set[str]) -> Paragraph:
    """Say who raised the finding, who agreed and who did not.

    An outside source is no independent support, and neither is a source that agrees with its own finding.
    """
    raisers, votes = finding.raised_by, _standing_votes(finding)
    finders = [worker for worker in raisers if worker in analysers]
    origins = {"Raised by:": raisers}
    if len(finders) > 1:
        others = [worker for worker in raisers if worker not in finders]
        origins = {f"Found independently by {len(finders)}:": finders, "Also raised by:": others}
    groups = origins | {
        "Agreed when asked:": [vote.worker for vote in votes if _supports(vote) and vote.worker not in raisers],
        "Disagreed:": [vote.worker for vote in votes if vote.verdict is VoteVerdict.DISAGREE],
        "Tickets:": finding.ticket_ids,
    }
    return Paragraph(dotted([label, names(members)] for label, members in groups.items() if members), quiet=True)


def _claim(finding: Finding) -> list[Block]:
    """The finding's text. That of a merged one is given from each source, so that a wrong merge can be seen."""
    if len(finding.sources) < 2:
        return [Paragraph(finding.detail)]
    return [remark for source in finding.sources if (remark := _source(source, finding)).blocks]


def _source(source: Source, finding: Finding) -> Remark:
    words = [text for text in (source.title, source.detail) if text.strip() and text != finding.title]
    return Remark([Verbatim(source.worker), Badge("in its own words")], [Paragraph(text) for text in words])


def _citations(finding: Finding) -> list[Block]:
    """Show the first few citations and every wrong one, and fold the rest."""
    first, rest = finding.evidence[:_OPEN_CITATIONS], finding.evidence[_OPEN_CITATIONS:]
    wrong, more = [each for each in rest if each.status.wrong], [each for each in rest if not each.status.wrong]
    if not first:
        return [Paragraph("It cites no code.", quiet=True)]
    fold = Section(counted(len(more), "more citation"), evidence.citations(more), folded=True)
    return [*evidence.citations([*first, *wrong]), fold]


def _standing_votes(finding: Finding) -> list[Vote]:
    """Each voter's last word, those in favour first. A failed call does not erase an earlier vote."""
    last = {vote.worker: vote for vote in [*finding.votes, *latest_usable(finding.votes)]}
    return sorted(last.values(), key=lambda vote: list(VoteVerdict).index(vote.verdict))


def _votes(finding: Finding) -> list[Block]:
    standing = _standing_votes(finding)
    shown, remarks = list(finding.evidence), []
    for vote in [*standing, *(vote for vote in finding.votes if vote not in standing)]:
        remarks.append(_vote(vote, finding, shown))
        shown += vote.evidence
    return [*remarks[: len(standing)], Section("Other rounds", remarks[len(standing) :], folded=True)]


def _supports(vote: Vote) -> bool:
    return vote.verdict in (VoteVerdict.AGREE, VoteVerdict.SUPPLEMENT)


def _vote(vote: Vote, finding: Finding, shown: Sequence[Evidence]) -> Remark:
    stance, tone = _stance(vote, own=vote.worker in finding.raised_by)
    several_rounds = any(other.round != vote.round for other in finding.votes)
    speaker: list[Span] = [Verbatim(vote.worker), Badge(stance, tone), f"round {vote.round}" if several_rounds else ""]
    return Remark(speaker, [Paragraph(vote.explanation), *evidence.citations(vote.evidence, shown)], tone)


def _stance(vote: Vote, own: bool) -> tuple[str, Tone]:
    if vote.verdict is VoteVerdict.VERIFICATION_ERROR:
        return "gave no vote", "neutral"
    if vote.verdict is VoteVerdict.DISAGREE:
        countered = vote.basis is Basis.COUNTER_EVIDENCE
        return ("disagrees, with counter-evidence", "bad") if countered else ("is not convinced", "warn")
    if own:
        return "stands by it, which adds no support", "neutral"
    return "agrees" if vote.verdict is VoteVerdict.AGREE else "agrees, with a reservation", "good"
