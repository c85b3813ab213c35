"""Findings by strength, each once: the claim, its evidence, and who said what."""

from collections import Counter
from collections.abc import Mapping, Sequence

from okstra.crosscheck.answers import Basis
from okstra.crosscheck.convergence.records import VoteVerdict
from okstra.crosscheck.convergence.tables import latest_usable
from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import CrossVerification, Finding, Source, Standing, Vote
from okstra.model.code import CommandResult
from okstra.report.blocks import (
    Badge,
    Block,
    Callout,
    Card,
    Count,
    Counts,
    FindingsSection,
    Inline,
    Mono,
    Paragraph,
    Ref,
    Remark,
    Section,
    Span,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.record import Record
from okstra.report.sections import evidence
from okstra.report.sections.proof import proof_and_patch
from okstra.report.sections.verdict import is_silence
from okstra.report.words import (
    STANDING_TONES,
    by_weight,
    corrections_of,
    dotted,
    lesser_in_words,
    names,
    proof_marks,
    severity_badge,
    standing_words,
)
from okstra.text import counted

_OPEN_CITATIONS = 2
_SILENCE = "The run or one of its calls failed, so this is not a clean result: there may be something to find."
_IN_DOUBT = "Raised by the critic, and still in doubt"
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


def standing_findings(
    record: Record, *, listed: bool = False, marks: Mapping[str, Badge] | None = None
) -> FindingsSection:
    """The findings that were not refuted. `listed` opens with a line for each; `marks` adds a badge, by finding id."""
    checked, marks = record.cross_verification, marks or {}
    if is_silence(record):
        return FindingsSection("Findings", [Callout("No findings were collected", [_SILENCE], "bad")])
    if not checked.findings and not checked.statements:
        return FindingsSection("Findings", [])

    def cards(findings: Sequence[Finding]) -> list[Block]:
        return [_card(each, checked, marks.get(each.finding_id)) for each in findings]

    (shown, lesser), (gaps, lesser_gaps) = by_weight(checked.findings), by_weight(checked.disputed_gaps)
    folded = [*cards(lesser), Section(_IN_DOUBT, cards(lesser_gaps))]
    blocks = [
        Paragraph("" if checked.in_view else "The agents answered, and none of them raised a finding."),
        findings_table(shown if listed and len(shown) > 1 else [], checked, marks),
        *cards(shown),
        Section(_IN_DOUBT, cards(gaps)),
        Section(lesser_in_words([*lesser, *lesser_gaps]), folded, folded=True),
        _analysers(record),
        _tally(checked),
    ]
    return FindingsSection("Findings", blocks)


def findings_table(findings: Sequence[Finding], checked: CrossVerification, marks: Mapping[str, Badge]) -> Table:
    return Table(["Id", "Severity", "Finding"], [_row(each, checked, marks.get(each.finding_id)) for each in findings])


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
    return Paragraph([label, who] if answered else "", quiet=True)


def _tally(checked: CrossVerification) -> Counts:
    counts = Counter(finding.standing for finding in checked.in_view)
    present = filter(counts.get, Standing)
    return Counts([Count(counts[s], *standing_words(s, checked.self_checked), STANDING_TONES[s]) for s in present])


def _row(finding: Finding, checked: CrossVerification, mark: Badge | None) -> list[Inline]:
    standing, severity, *others = _badges(finding, checked.self_checked, mark)
    place = next((each.label for each in finding.evidence if not each.status.wrong), "")
    spans: list[Mono | Badge] = [Mono(place), standing, *others]
    about = dotted([span] for span in spans if span.text)
    return [Ref(finding.finding_id), Badge(finding.severity, severity.tone), [finding.title, *about]]


def _card(finding: Finding, checked: CrossVerification, mark: Badge | None = None) -> Card:
    blocks = [
        _support(finding, {statement.worker for statement in checked.statements}),
        Callout("Ungrounded", [_UNGROUNDED] if finding.ungrounded else [], "bad"),
        Callout("Dismissed by the user", [Verbatim(finding.dismissed)] if finding.dismissed else [], "neutral"),
        Paragraph(finding.detail),
        *(Callout("Correction", [[Verbatim(who), ":", text]]) for who, text in corrections_of(finding)),
        *_citations(finding),
        *proof_and_patch(finding),
        _other_wordings(finding),
        *_votes(finding),
    ]
    return Card(finding.title, blocks, finding.finding_id, _badges(finding, checked.self_checked, mark))


def _badges(finding: Finding, self_checked: bool, mark: Badge | None) -> list[Badge]:
    name, _ = standing_words(finding.standing, self_checked)
    return [
        Badge(name, STANDING_TONES[finding.standing]),
        severity_badge(finding),
        *(Badge(words, "good") for words in proof_marks(finding)),
        *([mark] if mark else []),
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


def _other_wordings(finding: Finding) -> Section:
    """What the other sources of a merged finding said, so that a wrong merge can be seen."""
    remarks = [remark for source in finding.sources if (remark := _source(source, finding)).blocks]
    return Section(counted(len(remarks), "other wording"), remarks, folded=True)


def _source(source: Source, finding: Finding) -> Remark:
    told = (finding.title, finding.detail)
    words = [text for text in (source.title, source.detail) if text.strip() and text not in told]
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
    rating: list[Span] = ["rates it", Badge(vote.severity)] if vote.severity else []
    return Remark([*speaker, *rating], [Paragraph(vote.explanation), *evidence.citations(vote.evidence, shown)], tone)


def _stance(vote: Vote, own: bool) -> tuple[str, Tone]:
    if vote.verdict is VoteVerdict.VERIFICATION_ERROR:
        return "gave no vote", "neutral"
    if vote.basis is Basis.PRE_EXISTING:
        return "says it is true, but older than this change", "warn"
    if vote.verdict is VoteVerdict.DISAGREE:
        countered = vote.basis is Basis.COUNTER_EVIDENCE
        return ("disagrees, with counter-evidence", "bad") if countered else ("is not convinced", "warn")
    if own:
        return "stands by it, which adds no support", "neutral"
    return "agrees" if vote.verdict is VoteVerdict.AGREE else "agrees, with a reservation", "good"
