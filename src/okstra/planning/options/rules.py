"""The writer's draft of the directions, and the selection as it is published."""

import re
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Annotated

from pydantic import Field

from okstra.crosscheck.answers import Basis
from okstra.crosscheck.convergence.records import VoteVerdict
from okstra.crosscheck.findings import CrossVerification, Finding, Standing, Vote
from okstra.crosscheck.narrative import Coverage, CoverageState, Narrative, not_exactly_once, unknown_ids
from okstra.model.base import Answer, Model, replace
from okstra.model.brief import Brief
from okstra.model.words import Word

MOST_OPTIONS = 3
BEST_SCORE = 5
Score = Annotated[int, Field(ge=1, le=BEST_SCORE)]
_PART_OF_A_PLAN = re.compile(r"```|^\s*(?:\$ |(?:stage|step) \d+[:.])", re.IGNORECASE | re.MULTILINE)


class Scores(Answer):
    """From 1 to 5, where 5 is always the best."""

    fit: Score = Field(description="How fully it meets the requirements.")
    safety: Score = Field(description="How unlikely it is to break what works today.")
    simplicity: Score = Field(description="How little it takes to build and review.")
    maintainability: Score = Field(description="How well it suits the code around it.")
    reversibility: Score = Field(description="How easily it can be undone once shipped.")


class OptionDraft(Answer):
    finding_id: str
    title: str = Field(pattern=r"\S")
    mechanism: str
    boundaries: str
    trade_off: str
    invariants: list[str] = []
    safety_blockers: list[str] = []
    scores: Scores
    coverage: list[Coverage] = []


class SetAside(Answer):
    finding_id: str
    merged_into: str | None = Field(None, description="The findingId of the option that it is a variant of.")
    reason: str


class SelectionDraft(Narrative):
    options: list[OptionDraft] = Field(max_length=MOST_OPTIONS)
    set_aside: list[SetAside] = []


class Feasibility(Word):
    PROPOSED = "proposed"
    FEASIBLE = "feasible"
    WITH_CAVEAT = "feasible-with-caveat"
    NOT_SHOWN = "not-shown"
    NOT_FEASIBLE = "not-feasible"
    NO_VOTE = "no-vote"


class FeasibilityVote(Model):
    worker: str
    verdict: Feasibility
    explanation: str = ""


class RankedDirection(OptionDraft):
    id: str
    """`IO-001`, in the order of rank."""
    score: float
    standing: Standing
    feasibility_votes: list[FeasibilityVote]

    @property
    def sound(self) -> bool:
        return self.standing.upheld and not self.safety_blockers


class ProposalState(Word):
    OFFERED = "offered"
    MERGED = "merged"
    REJECTED = "rejected"


class Proposal(Model):
    """One designer's proposal, and what became of it."""

    source: str
    title: str
    finding_id: str
    fate: ProposalState
    option_id: str | None = None
    reason: str = ""


class Selection(Model):
    options: list[RankedDirection]
    recommended_option_id: str | None
    candidate_audit: list[Proposal]
    question_id: str | None = None
    selected_option_id: str | None = None

    @property
    def leaves_no_choice(self) -> bool:
        """Whether there is one direction, with nothing in it for the user to weigh."""
        return len(self.options) == 1 and self.options[0].sound and not _left_out(self.options[0])

    @property
    def taken_unasked(self) -> bool:
        return self.selected_option_id is not None and self.question_id is None

    def direction(self, option_id: str | None) -> RankedDirection | None:
        return next((each for each in self.options if each.id == option_id), None)


class FallenPicks(Model):
    headlines: list[str]
    """Of the plans that found their direction unworkable."""


def defects(draft: SelectionDraft, findings: Sequence[Finding], brief: Brief) -> list[str]:
    """What is wrong with a draft, in words from which the writer can mend it."""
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


def selection(draft: SelectionDraft, verification: CrossVerification) -> Selection:
    """Rank the directions, and account for every proposal."""
    findings = {finding.finding_id: finding for finding in verification.findings}
    designers = [statement.worker for statement in verification.statements]
    weighed = sorted((_weighed(option, findings[option.finding_id], designers) for option in draft.options), key=_rank)
    options = [replace(option, id=f"IO-{rank:03}") for rank, option in enumerate(weighed, 1)]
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


def _weighed(option: OptionDraft, finding: Finding, designers: Sequence[str]) -> RankedDirection:
    return RankedDirection(
        **dict(option),
        id="",
        score=round(fmean(score for _, score in option.scores), 1),
        standing=finding.standing,
        feasibility_votes=[_feasibility(worker, finding) for worker in designers],
    )


def _rank(option: RankedDirection) -> tuple[bool, bool, int, float]:
    """The sort key. No score makes up for a doubt that it works, a safety blocker, or a requirement left out."""
    return not option.standing.upheld, bool(option.safety_blockers), _left_out(option), -option.score


def _left_out(option: RankedDirection) -> int:
    return sum(row.state in (CoverageState.DEFERRED, CoverageState.BLOCKED) for row in option.coverage)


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


def _audit(draft: SelectionDraft, findings: Mapping[str, Finding], option_ids: Mapping[str, str]) -> Iterator[Proposal]:
    rejected = {entry.finding_id: entry for entry in draft.set_aside}
    for name, finding in findings.items():
        entry = rejected.get(name)
        option_id = option_ids.get((entry.merged_into or "") if entry else name)
        for source in finding.sources:
            is_origin = entry is None and source is finding.sources[0]
            yield Proposal(
                source=source.ref,
                title=source.title,
                finding_id=name,
                fate=ProposalState.OFFERED
                if is_origin
                else ProposalState.MERGED
                if option_id
                else ProposalState.REJECTED,
                option_id=option_id,
                reason=entry.reason if entry else "" if is_origin else "The same direction, proposed independently.",
            )
