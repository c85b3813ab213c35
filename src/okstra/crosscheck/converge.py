"""From several opinions to one checked list: group, prove, vote, settle."""

from collections.abc import Sequence

from okstra.agents.dispatcher import together
from okstra.crosscheck import convergence
from okstra.crosscheck.analyse import Analyses, checked_sources, must_read, raised_in
from okstra.crosscheck.answers import Analysis
from okstra.crosscheck.context import Run, mention
from okstra.crosscheck.convergence import apply_critic_gaps, plan_gap_round
from okstra.crosscheck.convergence.records import (
    Action,
    Converged,
    ConvergenceConfig,
    GapResults,
    Group,
    Groups,
    Participant,
    WorkState,
)
from okstra.crosscheck.findings import CrossVerification, Finding, Source, Standing
from okstra.crosscheck.group import Grouped, group
from okstra.crosscheck.prove import prove
from okstra.crosscheck.rules import as_group, make_groups, settle, settle_unsupported_gaps
from okstra.crosscheck.vote import Claims, hold_vote
from okstra.model.calls import Role
from okstra.model.events import Activity
from okstra.model.questions import LEAD_DIRECTED, Question


async def converge(run: Run, analyses: Analyses, grouped: Grouped | None = None) -> CrossVerification:
    """`grouped` is for a phase that has done the grouping itself."""
    grouped = grouped or await group(run, analyses)
    groups = _numbered(run, analyses, grouped)
    docket = Claims(sources={each.finding_id: sources for each, sources in zip(groups, grouped.merged, strict=True)})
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


async def _rounds(run: Run, docket: Claims, state: WorkState) -> WorkState:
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


def _settled(run: Run, analyses: Analyses, grouped: Grouped, docket: Claims, converged: Converged) -> CrossVerification:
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


async def find_gaps(run: Run, groups: Sequence[Group]) -> list[Source]:
    critic = run.roster.critic
    if critic is None:
        return []
    prompt = run.briefing.prompt("critic", groups=groups)
    outcome = await run.agents.ask(must_read(run, run.call(critic, "critic", prompt, Analysis, role=Role.CRITIC)))
    gaps = checked_sources(run, critic.id, raised_in(outcome))
    run.progress.checkpoint("phase-5.6-critic", provider=critic.provider, gaps=len(gaps))
    return gaps


async def judge_gaps(run: Run, docket: Claims, state: WorkState, gaps: Sequence[Source]) -> WorkState:
    if not gaps:
        return state
    numbered = {f"F-{number:03}": [gap] for number, gap in enumerate(gaps, len(state.findings) + 1)}
    docket.sources |= numbered
    docket.proofs |= await prove(run, numbered)
    groups = [as_group(name, sources) for name, sources in numbered.items()]
    results = await hold_vote(
        run, docket, plan_gap_round(state, groups), "vote-gaps", adversarial=state.config.adversarial
    )
    return apply_critic_gaps(state, GapResults(gaps=groups, dispatches=results.dispatches, votes=results.votes))


def list_unjudged(run: Run, gaps: Sequence[Finding]) -> None:
    """A gap that nobody could vote on is neither a finding nor refuted, so the user is asked about it too."""
    questions = [
        Question(
            kind="unverified-gap",
            statement=f"The critic says that this was missed, and nobody could check it. Does it hold? {gap.title}",
            origin=LEAD_DIRECTED,
            blocks_approval=False,
            assumption="It is not established, and nothing is built on it.",
        )
        for gap in gaps
    ]
    mention(run, questions)
