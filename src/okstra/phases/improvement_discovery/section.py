"""The candidates in the report."""

from okstra.model.blocks import Badge, Block, Card, Facts, Inline, Mono, Paragraph, Ref, Section, Table, Verbatim
from okstra.phases.improvement_discovery.model import Candidate, Improvements, LensCoverage, LensState
from okstra.report.words import STANDING_TONES, dotted, names, unslugged


def section(found: Improvements, self_checked: bool) -> list[Block]:
    cards: list[Block] = [
        _card(candidate, candidate.id in found.picked, self_checked) for candidate in found.candidates
    ]
    paths, words = found.focus.paths, found.focus.scope_in_words
    scope: Inline = Mono(", ".join(paths)) if paths else Verbatim(words) if words else "The whole repository"
    lenses = Table(["Lens", "Result"], [[each.lens.capitalize(), _result(each, found)] for each in found.lens_coverage])
    return [
        Section("Candidates", cards or [Paragraph("There is no candidate.")]),
        Section("What was examined", [Facts([("Scope", scope)]), lenses]),
    ]


def _card(candidate: Candidate, is_picked: bool, self_checked: bool) -> Card:
    badges = [
        *[Badge("picked", "good")] * is_picked,
        Badge(candidate.standing.shown_as(self_checked), STANDING_TONES[candidate.standing]),
        Badge(candidate.lens),
        Badge(f"{candidate.severity} severity"),
        Badge(f"{candidate.effort} effort"),
    ]
    raised_by = dict.fromkeys(source.partition(":")[0] for source in candidate.sources)
    facts: list[tuple[str, Inline]] = [
        ("Where", Mono(", ".join(place.label for place in candidate.evidence))),
        ("Raised by", [names(raised_by), *map(Ref, candidate.finding_ids)]),
        ("Overlaps", dotted([unslugged(each.relation), Ref(each.id)] for each in candidate.overlaps)),
        ("Would start with", Mono(candidate.next_phase)),
    ]
    return Card(candidate.title, [Paragraph(candidate.benefit), Facts(facts)], candidate.id, badges)


def _result(coverage: LensCoverage, found: Improvements) -> Inline:
    if coverage.state is LensState.CANDIDATES:
        return [Ref(candidate.id) for candidate in found.candidates if candidate.lens is coverage.lens]
    clear = coverage.state is LensState.CLEAR
    state = Badge("nothing to improve", "good") if clear else Badge("not shown to be clear", "warn")
    return [state, coverage.reason, *map(Ref, coverage.finding_ids)]
