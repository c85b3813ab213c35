"""One round of votes: batches out, checked votes back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol, TypeVar

from okstra.crosscheck.analyse import check_citations
from okstra.crosscheck.answers import Ballot, CastVote
from okstra.crosscheck.citations import ungrounded
from okstra.crosscheck.context import Run, in_parts
from okstra.crosscheck.convergence.records import (
    DispatchResult,
    ReturnedVote,
    RoundPlan,
    RoundResults,
    VoteBatch,
    VoteVerdict,
)
from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import Vote
from okstra.crosscheck.group import Item
from okstra.crosscheck.rules import Claims, effective_basis, highest_severity, pooled_evidence
from okstra.model.base import means_nothing, replace
from okstra.model.calls import Call, CallStatus, Outcome
from okstra.model.diff import FileChange, Hunk, excerpt_of_hunks, hunks_of
from okstra.model.words import Severity
from okstra.text import split_by_size

# Well inside the smallest context window among the providers, leaving room to read the code.
_CHARACTERS_A_CALL = 250_000


class _Cast(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def verdict(self) -> str: ...


class _Ballot(Protocol):
    @property
    def votes(self) -> Sequence[_Cast]: ...


V = TypeVar("V", bound=_Cast)


async def hold_vote(run: Run, claims: Claims, plan: RoundPlan, step: str, *, adversarial: bool) -> RoundResults:
    """Hold one round of votes. They also go into `claims`, with their evidence, for later rounds to see."""
    calls = [call for batch in plan.dispatches for call in _calls(run, claims, batch, step, adversarial)]
    outcomes = await run.agents.ask_all(calls)
    returned = []
    for outcome in outcomes:
        asked = [item.id for item in outcome.call.items if isinstance(item, Item)]
        for finding_id, cast in usable_votes(outcome.answer.votes if outcome.answer else [], asked).items():
            claimed = highest_severity(claims.sources[finding_id])
            vote = await _checked(run, cast, claimed, outcome.call.worker.id, plan.round)
            claims.votes[finding_id].append(vote)
            returned.append(ReturnedVote(finding_id=finding_id, **dict(vote)))
    return RoundResults(
        round=plan.round, dispatches=[_batch_result(b, outcomes) for b in plan.dispatches], votes=returned
    )


def no_vote(asked: Sequence[str], ballot: _Ballot) -> list[str]:
    """The defect of a ballot on which not one vote counts. It is no answer, and so a failed call."""
    if usable_votes(ballot.votes, asked):
        return []
    return [f"It has no vote that counts. Give one for each of: {', '.join(asked)}."]


def usable_votes(returned: Iterable[V], ids: Iterable[str]) -> dict[str, V]:
    """Pick the votes that count, by id.

    A vote on something that was not asked is no vote, and neither are two that contradict each other.
    """
    cast = defaultdict(list)
    for vote in returned:
        cast[_normalised_id(vote.id)].append(vote)
    asked = {name: cast[_normalised_id(name)] for name in ids}
    return {name: votes[-1] for name, votes in asked.items() if len({vote.verdict for vote in votes}) == 1}


def cited_diff(citations: Sequence[Sequence[Evidence]], changes: Sequence[FileChange]) -> str:
    """The hunks at the places that each claim cites.

    A claim that cites no hunk is about what the change does to other code, so it gets all, as far as there is room.
    """
    hunks = [hunk for change in changes for hunk in hunks_of(change)]
    by_claim = [{hunk for hunk in hunks if any(_lies_in(place, hunk) for place in cited)} for cited in citations]
    cited = set[Hunk]().union(*by_claim)
    others = [] if all(by_claim) else [hunk for hunk in hunks if hunk not in cited]
    return excerpt_of_hunks([*filter(cited.__contains__, hunks), *others])


def _lies_in(place: Evidence, hunk: Hunk) -> bool:
    path, lines = (hunk.old_path, hunk.old_lines) if place.side == "base" else (hunk.path, hunk.lines)
    if place.path != path:
        return False
    return place.line is None or (place.line < lines.stop and (place.end_line or place.line) >= lines.start)


def _calls(run: Run, claims: Claims, batch: VoteBatch, step: str, adversarial: bool) -> Iterator[Call[Ballot]]:
    worker = next(worker for worker in run.roster.analysers if worker.id == batch.worker)
    texts = {name: _claim(run, claims, name) for name in batch.finding_ids}
    parts = split_by_size(batch.finding_ids, lambda name: len(texts[name]), _CHARACTERS_A_CALL)
    for part_step, part in in_parts(step, parts):
        prompt = run.briefing.prompt(
            "vote",
            claims=[texts[name] for name in part],
            adversarial=adversarial,
            contested=any(claims.votes[name] for name in part),
            cited_diff=partial(cited_diff, [pooled_evidence(claims.sources[name]) for name in part]),
            inputs=replace(run.inputs, repo_map=None),  # the claims say where to look
        )
        items = [Item.of(name, claims.sources[name][0]) for name in part]
        yield run.call(worker, "vote", prompt, Ballot, step=part_step, items=items, check=partial(no_vote, part))


def _claim(run: Run, claims: Claims, finding_id: str) -> str:
    """Render a finding for its voters: once, with its evidence, proof, patch and earlier votes."""
    sources = claims.sources[finding_id]
    evidence = pooled_evidence(sources)
    return run.briefing.prompt(
        "claim",
        id=finding_id,
        labels=[highest_severity(sources), *sources[0].tickets],
        sources=sources[: 1 if sources[0].detail else 2],
        evidence=evidence,
        ungrounded=ungrounded(evidence),
        proof=claims.proofs.get(finding_id),
        fix=claims.fixes.get(finding_id),
        votes=claims.votes[finding_id],
    )


def _normalised_id(name: str) -> tuple[str, ...]:
    """An id without its letter case and separators. `1.11` stays apart from `11.1`."""
    return tuple(re.findall(r"[a-z]+|\d+", name.lower()))


async def _checked(run: Run, cast: CastVote, claimed: Severity, worker: str, round_number: int) -> Vote:
    evidence = await check_citations(run, cast.evidence, cast.explanation)
    return Vote(
        round=round_number,
        worker=worker,
        verdict=VoteVerdict(cast.verdict),
        basis=effective_basis(cast, evidence),
        explanation=cast.explanation,
        evidence=evidence,
        correction=None if means_nothing(cast.correction) else cast.correction,
        severity=None if cast.severity is claimed else cast.severity,
    )


def _batch_result(batch: VoteBatch, outcomes: Sequence[Outcome[Ballot]]) -> DispatchResult:
    """How a voter's batch ended. One that was split has completed if any part has."""
    reports = [outcome.report for outcome in outcomes if outcome.call.worker.id == batch.worker]
    status = CallStatus.COMPLETED if any(r.status is CallStatus.COMPLETED for r in reports) else reports[0].status
    return DispatchResult(worker=batch.worker, status=status, duration_ms=max(r.duration_ms for r in reports))
