"""What code checks and derives about the candidates: severity, evidence, consensus and each lens's state."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from okstra.analysis.improvement_discovery.focus import lies_in
from okstra.analysis.improvement_discovery.records import (
    Candidate,
    CandidateDraft,
    Focus,
    Improvements,
    ImprovementsDraft,
    Lens,
    LensCoverage,
    LensState,
)
from okstra.crosscheck.evidence import Place
from okstra.crosscheck.findings import Finding
from okstra.crosscheck.narrative import grounding_defects, not_exactly_once, unknown_ids, weighed
from okstra.crosscheck.rules import highest_severity, pooled_evidence
from okstra.model.words import Severity
from okstra.text import slug


def defects(draft: ImprovementsDraft, findings: Sequence[Finding], focus: Focus) -> list[str]:
    """What is wrong with a draft, in words from which the writer can mend it."""
    by_id = {finding.finding_id: finding for finding in findings}
    empty = [lens for lens in focus.lenses if all(each.lens is not lens for each in draft.candidates)]
    return [
        *grounding_defects(draft, findings),
        *_list_defects(draft.candidates, focus),
        *(defect for candidate in draft.candidates for defect in _focus_defects(candidate, by_id, focus)),
        *not_exactly_once("emptyLenses", (entry.lens for entry in draft.empty_lenses), empty),
        *unknown_ids("emptyLenses", (name for entry in draft.empty_lenses for name in entry.finding_ids), by_id),
    ]


def improvements(draft: ImprovementsDraft, findings: Sequence[Finding], focus: Focus) -> Improvements:
    """The candidates to publish, and how far each lens was covered."""
    by_id = {finding.finding_id: finding for finding in findings}
    return Improvements(
        focus=focus,
        candidates=[_candidate(each, by_id) for each in weighed(ImprovementsDraft, draft, findings).candidates],
        lens_coverage=[_coverage(lens, draft, by_id) for lens in focus.lenses],
    )


def verdict(found: Improvements) -> str:
    """The run's verdict. “Nothing to improve” has to be shown for every lens; silence does not show it."""
    if found.candidates:
        return "candidates-ready"
    return "no-candidates" if all(each.state is LensState.CLEAR for each in found.lens_coverage) else "blocked"


def _list_defects(candidates: Sequence[CandidateDraft], focus: Focus) -> Iterator[str]:
    ids = [candidate.id for candidate in candidates]
    if len(ids) > focus.most_candidates:
        yield f"There are {len(ids)} candidates. Keep the best {focus.most_candidates}."
    if ids != [f"I-{number:03}" for number in range(1, len(ids) + 1)]:
        yield "Number the candidates I-001, I-002, … in order."
    if len({slug(candidate.title) for candidate in candidates}) < len(ids):
        yield "Each candidate needs a title of its own, since it names a task."
    for candidate in candidates:
        others = set(ids) - {candidate.id}
        yield from unknown_ids(f"overlaps of {candidate.id}", (each.id for each in candidate.overlaps), others)
    related = {frozenset((candidate.id, each.id)) for candidate in candidates for each in candidate.overlaps}
    for one, other in combinations(candidates, 2):
        if set(one.finding_ids) & set(other.finding_ids) and {one.id, other.id} not in related:
            yield f"{one.id} and {other.id} share a finding. Merge them, or say under overlaps how they relate."


def _focus_defects(candidate: CandidateDraft, findings: Mapping[str, Finding], focus: Focus) -> Iterator[str]:
    if candidate.lens not in focus.lenses:
        yield f"{candidate.id} belongs to the lens {candidate.lens}, which was not asked for. Leave it out."
    cited = [place.path for name in candidate.finding_ids if name in findings for place in findings[name].evidence]
    if focus.paths and not any(lies_in(path, focus.paths) for path in cited):
        yield f"{candidate.id} cites nothing within the scope. Leave it out."


def _candidate(draft: CandidateDraft, findings: Mapping[str, Finding]) -> Candidate:
    sources = [source for name in dict.fromkeys(draft.finding_ids) for source in findings[name].sources]
    checked = [each for each in pooled_evidence(sources) if each.status.checked]
    return Candidate(
        **dict(draft),
        severity=highest_severity([findings[name] for name in draft.finding_ids]),
        evidence=[Place(path=each.path, line=each.line, end_line=each.end_line) for each in checked],
        sources=[source.ref for source in sources],
    )


def _coverage(lens: Lens, draft: ImprovementsDraft, findings: Mapping[str, Finding]) -> LensCoverage:
    if any(candidate.lens is lens for candidate in draft.candidates):
        return LensCoverage(lens=lens, state=LensState.CANDIDATES)
    entry = next(entry for entry in draft.empty_lenses if entry.lens is lens)
    shown = bool(entry.finding_ids) and all(_shows_none(findings[name]) for name in entry.finding_ids)
    return LensCoverage(**dict(entry), state=LensState.CLEAR if shown else LensState.NOT_ESTABLISHED)


def _shows_none(finding: Finding) -> bool:
    """Whether a finding shows its lens to be clear.

    Anything graver than `info` is something to improve, even if it did not make the list.
    """
    cited = any(place.status.checked for place in finding.evidence)
    return cited and finding.standing.upheld and finding.severity is Severity.INFO
