"""What code decides about the directions: feasibility, rank, recommendation and the audit."""

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from okstra.model.answers import Basis
from okstra.model.brief import Brief
from okstra.model.convergence import VoteVerdict
from okstra.model.findings import CrossVerification, Finding, Standing, Vote
from okstra.model.narrative import CoverageState
from okstra.phases.implementation_option_selection.model import (
    Candidate,
    Direction,
    Draft,
    Fate,
    Feasibility,
    FeasibilityVote,
    OptionDraft,
    Selection,
)
from okstra.rules.narrative import not_exactly_once, unknown_ids

_PART_OF_A_PLAN = re.compile(r"```|^\s*(?:\$ |(?:stage|step) \d+[:.])", re.IGNORECASE | re.MULTILINE)


def defects(draft: Draft, findings: Sequence[Finding], brief: Brief) -> list[str]:
    standings = {finding.finding_id: finding.standing for finding in findings}
    offered = [option.finding_id for option in draft.options]
    named = [*offered, *(entry.finding_id for entry in draft.set_aside)]
    found = unknown_ids("A findingId", named, standings) + not_exactly_once("options and setAside", named, standings)
    for entry in draft.set_aside:
        if entry.merged_into and entry.merged_into not in offered:
            found.append(f"{entry.finding_id} is merged into {entry.merged_into}, which is not among the options.")
    for option in draft.options:
        found += _option_defects(option, standings, brief)
    return found


def selection(draft: Draft, verification: CrossVerification) -> Selection:
    findings = {finding.finding_id: finding for finding in verification.findings}
    designers = [statement.worker for statement in verification.statements]
    weighed = sorted((_weighed(option, findings[option.finding_id], designers) for option in draft.options), key=_rank)
    options = [option.but(id=f"IO-{rank:03}") for rank, option in enumerate(weighed, 1)]
    return Selection(
        options=options,
        recommended_option_id=options[0].id if options and options[0].sound else None,
        candidate_audit=list(_audit(draft, findings, {option.finding_id: option.id for option in options})),
    )


def _option_defects(option: OptionDraft, standings: Mapping[str, Standing], brief: Brief) -> Iterator[str]:
    name = option.finding_id
    if standings.get(name) is Standing.REFUTED:
        yield f"{name} was refuted, so it cannot be offered. Move it to setAside."
    if _PART_OF_A_PLAN.search(f"{option.mechanism}\n{option.boundaries}"):
        yield f"The option {name} holds code, commands or steps. Describe the direction, and leave those to the plan."
    covered = [row.id for row in option.coverage]
    yield from not_exactly_once(f"coverage of {name}", covered, [item.id for item in brief.items])


def _weighed(option: OptionDraft, finding: Finding, designers: Sequence[str]) -> Direction:
    return Direction(
        **dict(option),
        id="",
        score=round(fmean(score for _, score in option.scores), 1),
        standing=finding.standing,
        feasibility_votes=[_feasibility(worker, finding) for worker in designers],
    )


def _rank(option: Direction) -> tuple[bool, bool, int, float]:
    """No score makes up for a doubt that it works, a safety blocker, or a requirement left out."""
    left_out = sum(row.state in (CoverageState.DEFERRED, CoverageState.BLOCKED) for row in option.coverage)
    return not option.standing.upheld, bool(option.safety_blockers), left_out, -option.score


def _feasibility(worker: str, finding: Finding) -> FeasibilityVote:
    """A designer's latest usable vote. Agreeing with one's own proposal adds nothing to having made it."""
    cast = [v for v in finding.votes if v.worker == worker and v.verdict is not VoteVerdict.VERIFICATION_ERROR]
    if worker in finding.raised_by and (not cast or cast[-1].verdict is VoteVerdict.AGREE):
        return FeasibilityVote(worker=worker, verdict=Feasibility.PROPOSED)
    if not cast:
        return FeasibilityVote(worker=worker, verdict=Feasibility.NO_VOTE)
    return FeasibilityVote(worker=worker, verdict=_meaning(cast[-1]), explanation=cast[-1].explanation)


def _meaning(vote: Vote) -> Feasibility:
    if vote.verdict is VoteVerdict.DISAGREE:
        return Feasibility.NOT_FEASIBLE if vote.basis is Basis.COUNTER_EVIDENCE else Feasibility.NOT_SHOWN
    return Feasibility.FEASIBLE if vote.verdict is VoteVerdict.AGREE else Feasibility.WITH_CAVEAT


def _audit(draft: Draft, findings: Mapping[str, Finding], option_ids: Mapping[str, str]) -> Iterator[Candidate]:
    aside = {entry.finding_id: entry for entry in draft.set_aside}
    for name, finding in findings.items():
        entry = aside.get(name)
        option_id = option_ids.get((entry.merged_into or "") if entry else name)
        for source in finding.sources:
            is_origin = entry is None and source is finding.sources[0]
            yield Candidate(
                source=source.ref,
                title=source.title,
                finding_id=name,
                fate=Fate.OFFERED if is_origin else Fate.MERGED if option_id else Fate.REJECTED,
                option_id=option_id,
                reason=entry.reason if entry else "" if is_origin else "The same direction, proposed independently.",
            )
