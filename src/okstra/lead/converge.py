"""From several opinions to one checked list: group, prove, vote, settle."""

from collections.abc import Sequence

from okstra.agents.together import together
from okstra.lead.analyse import Analyses
from okstra.lead.critic import find_gaps, judge_gaps, list_unjudged
from okstra.lead.group import Grouped, group
from okstra.lead.prove import prove
from okstra.lead.run import Run
from okstra.lead.vote import Docket, hold_vote
from okstra.model.convergence import Action, Converged, ConvergenceConfig, Group, Groups, Participant, WorkState
from okstra.model.events import Activity
from okstra.model.findings import CrossVerification, Standing
from okstra.rules import convergence
from okstra.rules.findings import settle, settle_unsupported_gaps
from okstra.rules.grouping import make_groups


async def converge(run: Run, analyses: Analyses, grouped: Grouped | None = None) -> CrossVerification:
    """`grouped` is for a phase that has done the grouping itself."""
    grouped = grouped or await group(run, analyses)
    groups = _numbered(run, analyses, grouped)
    docket = Docket(sources={each.finding_id: sources for each, sources in zip(groups, grouped.merged, strict=True)})
    docket.proofs = await prove(run, docket.sources)
    state, gaps = await together(_rounds(run, docket, _seed(run, analyses, groups)), find_gaps(run, groups))
    converged = convergence.finalize(await judge_gaps(run, docket, state, gaps))
    run.keep("convergence", converged)
    return _settled(run, analyses, grouped, docket, converged)


def _numbered(run: Run, analyses: Analyses, grouped: Grouped) -> list[Group]:
    return make_groups(
        grouped.merged,
        {worker.id: worker.vendor for worker in analyses.workers},
        approximate=grouped.by == "local",
        fail_on=run.settings.fail_on,
        challenge_all=run.settings.challenge_all or run.profile.challenges_all,
    )


def _seed(run: Run, analyses: Analyses, groups: Sequence[Group]) -> WorkState:
    config = ConvergenceConfig(
        enabled=run.settings.convergence,
        adversarial=run.profile.adversarial if run.settings.adversarial is None else run.settings.adversarial,
        effective_max_rounds=run.briefing.rounds,
    )
    workers = [Participant(worker_id=worker.id) for worker in analyses.workers]
    return convergence.seed(Groups(task_key=run.manifest.task_key, config=config, workers=workers, groups=list(groups)))


async def _rounds(run: Run, docket: Docket, state: WorkState) -> WorkState:
    plan = convergence.plan_round(state)
    if plan.action is Action.FINALIZE:
        run.progress.checkpoint("phase-5.5-convergence", round=0, queue=0)
    while plan.action is Action.DISPATCH:
        run.progress.checkpoint("phase-5.5-convergence", round=plan.round, queue=len(state.queue))
        results = await hold_vote(run, docket, plan, f"vote-r{plan.round}", adversarial=state.config.adversarial)
        state = convergence.apply_round(state, plan, results)
        run.progress(Activity(kind="round-completed", text=f"Round {plan.round} left {len(state.queue)} unsettled."))
        plan = convergence.plan_round(state)
    return state


def _settled(run: Run, analyses: Analyses, grouped: Grouped, docket: Docket, converged: Converged) -> CrossVerification:
    sources = {source.ref: source for merged in docket.sources.values() for source in merged}
    unsupported = settle_unsupported_gaps(converged, sources, docket.votes, docket.proofs)
    list_unjudged(run, [gap for gap in unsupported if gap.unverified])
    return CrossVerification(
        final_state=converged.final_state,
        round2_skipped_reason=converged.round2_skipped_reason,
        total_rounds=converged.total_rounds,
        round_history=converged.round_history,
        final_classification_counts=converged.final_classification_counts,
        grouped_by=grouped.by,
        self_checked=len({worker.vendor for worker in analyses.workers}) == 1,
        statements=analyses.statements,
        findings=settle(converged, sources, docket.votes, docket.proofs),
        disputed_gaps=[gap for gap in unsupported if gap.standing is not Standing.REFUTED],
        refuted_gaps=[gap for gap in unsupported if gap.standing is Standing.REFUTED],
    )
