"""The directions in the report."""

from collections.abc import Sequence

from okstra.crosscheck.narrative import CoverageState
from okstra.planning.options.rules import (
    BEST_SCORE,
    Feasibility,
    Proposal,
    ProposalState,
    RankedDirection,
    Scores,
    Selection,
)
from okstra.report.blocks import (
    Badge,
    Bar,
    Bars,
    Block,
    Bullets,
    Callout,
    Card,
    Facts,
    Inline,
    Mono,
    Paragraph,
    Ref,
    Section,
    Span,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.sections.evidence import doubt
from okstra.report.words import dotted, unslugged

_VOTE_TONES: dict[Feasibility, Tone] = {
    Feasibility.FEASIBLE: "good",
    Feasibility.WITH_CAVEAT: "good",
    Feasibility.NOT_SHOWN: "warn",
    Feasibility.NOT_FEASIBLE: "bad",
}
_HOW_RANKED = (
    "Directions that the designers upheld come first, then those with no safety blocker, then those that leave less "
    "of the brief out. The mean score decides the rest. Scores are the writer's judgement, not measurements."
)


def section(selection: Selection) -> list[Block]:
    options = selection.options
    shown = [*_comparison(options), *(_card(option, selection) for option in options)]
    others = [_row(candidate) for candidate in selection.candidate_audit if candidate.fate is not ProposalState.OFFERED]
    return [
        Section("Directions", shown if options else [Paragraph("No direction can be offered.")]),
        Section("Merged and rejected candidates", [Table(["Candidate", "By", "Outcome", "Why"], others)]),
    ]


def _comparison(options: Sequence[RankedDirection]) -> list[Block]:
    bars = [
        Bar([Ref(o.id), o.title], o.score, note=Verbatim(f"{o.score:.1f}"), tone="good" if o.sound else "warn")
        for o in options
    ]
    scores: list[list[Inline]] = [
        [name.capitalize(), *(Verbatim(str(getattr(option.scores, name))) for option in options)]
        for name in Scores.model_fields
    ]
    return [
        *([Bars(f"Mean score, out of {BEST_SCORE}", bars, BEST_SCORE)] if len(options) > 1 else []),
        Table(["Criterion", *(option.id for option in options)], scores),
        Paragraph(_HOW_RANKED, quiet=True),
    ]


def _card(option: RankedDirection, selection: Selection) -> Card:
    badges = [
        *[Badge("chosen", "good")] * (option.id == selection.selected_option_id),
        *[Badge("recommended", "good")] * (option.id == selection.recommended_option_id),
        *doubt(option.standing),
    ]
    votes = dotted(
        [Verbatim(vote.worker), Badge(unslugged(vote.verdict), _VOTE_TONES.get(vote.verdict, "neutral"))]
        for vote in option.feasibility_votes
    )
    facts: list[tuple[str, Inline]] = [
        ("Boundaries", option.boundaries),
        ("Trade-off", option.trade_off),
        ("Feasibility", [*votes, Ref(option.finding_id)]),
        ("The brief", _coverage(option)),
    ]
    blocks: list[Block] = [
        Paragraph(option.mechanism),
        Callout("Safety blockers", option.safety_blockers, "bad"),
        Facts(facts),
        Section("Must stay true", [Bullets(option.invariants)]),
    ]
    return Card(option.title, blocks, option.id, badges, "good" if option.sound else "warn")


def _coverage(option: RankedDirection) -> list[Span]:
    met = [row.id for row in option.coverage if row.state is CoverageState.ADDRESSED]
    others: list[list[Span]] = [
        [Mono(row.id), Badge(unslugged(row.state), "warn"), row.explanation]
        for row in option.coverage
        if row.state is not CoverageState.ADDRESSED
    ]
    return dotted([["Meets", Mono(", ".join(met))], *others] if met else others)


def _row(candidate: Proposal) -> list[Inline]:
    outcome: Inline = ["merged into", Ref(candidate.option_id)] if candidate.option_id else "rejected"
    by = Verbatim(candidate.source.partition(":")[0])
    return [Ref(candidate.finding_id), by, outcome, candidate.reason]
