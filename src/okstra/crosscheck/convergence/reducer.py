"""The reducer: seed a state from groups, plan each round, apply its votes, and classify what is left."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from okstra.crosscheck.answers import Basis
from okstra.crosscheck.convergence import tables
from okstra.crosscheck.convergence.records import (
    Action,
    ClassCounts,
    Classification,
    ClassifiedGroup,
    Converged,
    ConvergenceConfig,
    DispatchResult,
    FinalState,
    GapResults,
    Group,
    Groups,
    Results,
    ReturnedVote,
    RoundPlan,
    RoundResults,
    RoundSummary,
    RoundVote,
    SkippedWorker,
    VerificationMode,
    VoteBatch,
    VotedGroup,
    VoteVerdict,
    WorkState,
)
from okstra.model.base import replace
from okstra.model.calls import CallStatus
from okstra.model.errors import Refused
from okstra.text import repeated

_MEND = "Correct the results, and apply them again."
_CRITIC = "critic"


def seed(groups: Groups) -> WorkState:
    """Make the state of round 0: what several analysers found is classified, and the rest is queued."""
    _refuse_repeats("worker", [worker.worker_id for worker in groups.workers])
    _refuse_repeats("finding", [group.finding_id for group in groups.groups])
    config = _effective_config(groups)
    findings = [_seeded(group, groups.analysers, voting=config.enabled) for group in groups.groups]
    return WorkState(
        task_key=groups.task_key, config=config, workers=groups.workers, findings=findings, round_history=[]
    )


def plan_round(state: WorkState) -> RoundPlan:
    """Say who votes on what next, or that the rounds have ended."""
    return _plan(state, [] if tables.has_ended(state) else state.queue)


def apply_round(state: WorkState, plan: RoundPlan, results: RoundResults) -> WorkState:
    """Apply a round's votes, refusing a plan or results that are not those due."""
    due = plan_round(state)
    if due.action is Action.FINALIZE:
        raise Refused("The plan is stale: the rounds have ended.", "Finalize the state.")
    if replace(plan, skipped_workers=due.skipped_workers) != due:
        raise Refused(f"The plan is stale: it is not the plan of round {due.round}, which is due.", "Plan again.")
    if results.round != due.round:
        raise Refused(f"The results are of round {results.round}, but round {due.round} is due.", "Apply its results.")
    findings, summary = _hold_round(state, due, results)
    return replace(state, findings=findings, round_history=[*state.round_history, summary])


def plan_gap_round(state: WorkState, gaps: Sequence[Group]) -> RoundPlan:
    """Plan the one round on the critic's gaps. It has no batch if convergence is off or the loop was aborted."""
    _refuse_unless_ended(state)
    if state.critic_round:
        raise Refused("The critic's gaps have been applied already.", "Finalize the state.")
    _refuse_repeats("finding", [group.finding_id for group in (*state.findings, *gaps)])
    return _plan(state, gaps if tables.can_vote(state) else [])


def apply_critic_gaps(state: WorkState, results: GapResults) -> WorkState:
    """Add the critic's gaps and the votes on them."""
    gaps = [_gap(group) for group in results.gaps]
    plan = plan_gap_round(state, gaps)
    if (results.dispatches or results.votes) and not tables.can_vote(state):
        raise Refused("Nobody votes on gaps when convergence is off or was aborted.", "Apply the gaps alone.")
    findings, summary = _hold_round(replace(state, findings=[*state.findings, *gaps]), plan, results)
    return replace(state, findings=findings, critic_round=summary)


def finalize(state: WorkState) -> Converged:
    """Classify whatever is still queued, and give the final state."""
    _refuse_unless_ended(state)
    classified = [_classified(finding, state) for finding in state.findings]
    findings = [finding for finding in classified if not _is_unsupported_gap(finding)]
    return Converged(
        task_key=state.task_key,
        config=state.config,
        workers=state.workers,
        findings=findings,
        unsupported_gaps=list(filter(_is_unsupported_gap, classified)),
        round_history=state.round_history,
        critic_round=state.critic_round,
        total_rounds=len(state.round_history),
        round2_skipped_reason=tables.stop_reason(state),
        final_state=_final_state(state),
        final_classification_counts=ClassCounts(**Counter(each.classification.name.lower() for each in findings)),
    )


def _refuse_repeats(what: str, ids: list[str]) -> None:
    for twice in repeated(ids):
        raise Refused(f"The {what} id {twice} is used twice.", f"Give each {what} an id of its own.")


def _refuse_unless_ended(state: WorkState) -> None:
    if not tables.has_ended(state):
        raise Refused(f"The rounds have not ended: round {len(state.round_history) + 1} is due.", "Plan and apply it.")


def _effective_config(groups: Groups) -> ConvergenceConfig:
    config = groups.config
    return replace(
        config,
        enabled=config.enabled and len(groups.analysers) > 1,
        verification_mode=VerificationMode.FULL_REANALYSIS if config.adversarial else config.verification_mode,
    )


def _unvoted(group: Group) -> VotedGroup:
    return VotedGroup(**{name: getattr(group, name) for name in Group.model_fields})


def _seeded(group: Group, analysers: list[str], *, voting: bool) -> VotedGroup:
    agreed = _raised_by_several(group, analysers) and not (voting and group.challenge)
    return replace(
        _unvoted(group),
        origin_worker=_origin(group, analysers),
        classification=Classification.FULL_CONSENSUS if agreed else None,
    )


def _gap(group: Group) -> VotedGroup:
    return replace(_unvoted(group), origin_worker=group.origin_worker or _CRITIC, critic_gap=True)


def _origin(group: Group, analysers: list[str]) -> str:
    return group.origin_worker or next((worker for worker in analysers if worker in group.raised_by), "")


def _raised_by_several(group: Group, analysers: list[str]) -> bool:
    return len(group.raised_by.intersection(analysers)) > 1


def voters(group: Group, analysers: list[str]) -> set[str]:
    """Those who did not raise it. If all did, all but the origin, in whose words it is put."""
    return set(analysers) - group.raised_by or set(analysers) - {group.origin_worker}


def _plan(state: WorkState, queue: Sequence[Group]) -> RoundPlan:
    number, analysers = len(state.round_history) + 1, state.analysers
    if not queue:
        return RoundPlan(action=Action.FINALIZE, round=number)
    asked = {group.finding_id: voters(group, analysers) for group in queue}
    batches = {worker: [item for item in asked if worker in asked[item]] for worker in analysers}
    return RoundPlan(
        action=Action.DISPATCH,
        round=number,
        dispatches=[VoteBatch(worker=worker, finding_ids=items) for worker, items in batches.items() if items],
        skipped_workers=[
            SkippedWorker(worker=worker, reason="no items to verify") for worker, items in batches.items() if not items
        ],
    )


def _hold_round(state: WorkState, plan: RoundPlan, results: Results) -> tuple[list[VotedGroup], RoundSummary]:
    votes = _votes_by_finding(plan, results)
    endings = _batch_results(plan, results)
    findings = [
        _voted_on(finding, votes[finding.finding_id], state) if finding.finding_id in votes else finding
        for finding in state.findings
    ]
    carried = sum(finding.finding_id in votes and finding.classification is None for finding in findings)
    return findings, RoundSummary(
        round=plan.round,
        input_queue_size=len(votes),
        resolved_count=len(votes) - carried,
        carried_forward_count=carried,
        dispatches=endings,
        skipped_workers=[*plan.skipped_workers, *_failed(endings)],
    )


def _batch_results(plan: RoundPlan, results: Results) -> list[DispatchResult]:
    """How each planned batch ended, in roster order. One that the results pass over was not run."""
    endings = {
        batch.worker: DispatchResult(worker=batch.worker, status=CallStatus.NOT_RUN) for batch in plan.dispatches
    }
    for worker in repeated(ending.worker for ending in results.dispatches):
        raise Refused(f"The results hold two dispatches for {worker}.", _MEND)
    for ending in results.dispatches:
        if ending.worker not in endings:
            raise Refused(f"The results hold a dispatch for {ending.worker}, who has no batch in this round.", _MEND)
        endings[ending.worker] = ending
    return list(endings.values())


def _votes_by_finding(plan: RoundPlan, results: Results) -> dict[str, list[RoundVote]]:
    """One vote for each item of each batch, in roster order. Silence and failure are `verification-error`."""
    _check_votes(plan, results)
    completed = {ending.worker for ending in results.dispatches if ending.status is CallStatus.COMPLETED}
    returned = {(vote.worker, vote.finding_id): vote for vote in results.votes if vote.worker in completed}
    votes = defaultdict(list)
    for batch in plan.dispatches:
        no_vote = RoundVote(round=plan.round, worker=batch.worker, verdict=VoteVerdict.VERIFICATION_ERROR)
        for finding_id in batch.finding_ids:
            vote = returned.get((batch.worker, finding_id))
            votes[finding_id].append(_round_vote(vote, plan.round) if vote else no_vote)
    return dict(votes)


def _round_vote(vote: ReturnedVote, number: int) -> RoundVote:
    basis = (vote.basis or Basis.BURDEN_NOT_MET) if vote.verdict is VoteVerdict.DISAGREE else None
    return RoundVote(round=number, worker=vote.worker, verdict=vote.verdict, basis=basis, explanation=vote.explanation)


def _check_votes(plan: RoundPlan, results: Results) -> None:
    asked = {(batch.worker, finding_id) for batch in plan.dispatches for finding_id in batch.finding_ids}
    reported = {ending.worker for ending in results.dispatches}
    for vote in results.votes:
        if (vote.worker, vote.finding_id) not in asked:
            raise Refused(f"{vote.worker} voted on {vote.finding_id}, which is outside its batch.", _MEND)
        if vote.worker not in reported:
            raise Refused(f"{vote.worker} voted, but no dispatch says how its batch ended.", _MEND)
    for worker, finding_id in repeated((vote.worker, vote.finding_id) for vote in results.votes):
        raise Refused(f"{worker} voted twice on {finding_id}.", _MEND)


def _voted_on(finding: VotedGroup, new_votes: list[RoundVote], state: WorkState) -> VotedGroup:
    votes = [*finding.votes, *new_votes]
    several = _raised_by_several(finding, state.analysers)
    scored = tables.score(votes, adversarial=state.config.adversarial, raised_by_several=several)
    return replace(finding, votes=votes, classification=scored)


def _failed(endings: list[DispatchResult]) -> list[SkippedWorker]:
    return [
        SkippedWorker(worker=ending.worker, reason="dispatch-non-result", terminal_status=ending.status)
        for ending in endings
        if ending.status is not CallStatus.COMPLETED
    ]


def _classified(finding: VotedGroup, state: WorkState) -> ClassifiedGroup:
    if finding.classification:
        classification = finding.classification
    elif state.config.enabled and not finding.skip_vote:
        classification = tables.score_leftover(finding.votes, adversarial=state.config.adversarial)
    else:
        classification = Classification.WORKER_UNIQUE
    unverified = finding.classification is None and not tables.usable(finding.votes)
    return ClassifiedGroup(**dict(replace(finding, classification=classification)), unverified=unverified)


def _is_unsupported_gap(finding: ClassifiedGroup) -> bool:
    return finding.critic_gap and not finding.classification.upheld


def _final_state(state: WorkState) -> FinalState:
    if not state.config.enabled:
        return FinalState.CONVERGED
    if not tables.can_vote(state):
        return FinalState.ABORTED_NON_RESULT
    return FinalState.MAX_ROUNDS_REACHED if state.queue else FinalState.CONVERGED
