"""An error analysis in the report."""

from collections.abc import Sequence

from okstra.model.blocks import (
    Badge,
    Block,
    Card,
    Facts,
    Graph,
    Inline,
    Node,
    Paragraph,
    Quote,
    Ref,
    Section,
    Tone,
    Verbatim,
)
from okstra.phases.error_analysis.model import Cause, ErrorAnalysis, Reproduction
from okstra.report.words import standing_words

_REPRODUCTION = {
    Reproduction.REPRODUCED: Badge("reproduced", "good"),
    Reproduction.NOT_REPRODUCED: Badge("not reproduced", "warn"),
    Reproduction.BLOCKED_BEFORE_REPRO: Badge("not tried"),
}
_SYMPTOM = "symptom"


def section(analysis: ErrorAnalysis, self_checked: bool) -> list[Block]:
    facts: list[tuple[str, Inline]] = [
        ("Fails when", analysis.failure_condition),
        ("Reproduction", [_REPRODUCTION[analysis.reproduction], analysis.reproduction_note]),
    ]
    causes: list[Block] = [*_chain(analysis), *(_card(cause, self_checked) for cause in analysis.causes)]
    return [
        Section("The failure", [Quote(analysis.symptom), Facts(facts)]),
        Section("Causes", causes or [Paragraph("No cause was established.")]),
    ]


def _chain(analysis: ErrorAnalysis) -> Sequence[Graph]:
    causes = analysis.causes
    links = [(earlier, cause.id) for cause in causes for earlier in cause.downstream_of]
    if not links:
        return []
    last = [cause.id for cause in causes if all(cause.id != earlier for earlier, _ in links)]
    nodes = [
        *(Node(cause.id, cause.statement, _tone(cause)) for cause in causes),
        Node(_SYMPTOM, Verbatim(analysis.symptom), "bad", name="Symptom"),
    ]
    return [Graph("How the causes lead to the symptom", nodes, [*links, *((name, _SYMPTOM) for name in last)])]


def _card(cause: Cause, self_checked: bool) -> Card:
    facts: list[tuple[str, Inline]] = [
        ("Evidence for", cause.support),
        ("Evidence against", cause.strongest_evidence_against),
        ("Would be disproved by", cause.disproved_by),
        ("Rests on", [Ref(name) for name in cause.finding_ids]),
        ("Follows from", [Ref(name) for name in cause.downstream_of]),
    ]
    standing, _ = standing_words(cause.standing, self_checked)
    badges = [Badge(standing, _tone(cause)), Badge(f"{cause.confidence} confidence")]
    return Card(cause.statement, [Facts(facts)], id=cause.id, badges=badges, tone=_tone(cause))


def _tone(cause: Cause) -> Tone:
    return "good" if cause.standing.upheld else "warn"
