"""From several opinions to one checked list: group, prove, vote, classify."""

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
from okstra.crosscheck.rules import Claims, VotingPolicy, as_group, numbered, ranked_findings
from okstra.crosscheck.vote import hold_vote
from okstra.model.calls import Role
from okstra.model.events import Activity
from okstra.model.questions import LEAD_DIRECTED, Question


async def converge(run: Run, analyses: Analyses, grouped: Grouped | None = None) -> CrossVerification:
    """Cross-check the analysers' findings. `grouped` is for a phase that has done the grouping itself."""
    grouped = grouped or await group(run, analyses)
    claims = Claims()
    await _enter(run, claims, grouped.merged)
    groups = _policy(run, analyses, grouped).groups(claims.sources, claims.proofs)
    state, gaps = await together(_rounds(run, claims, _seed(run, analyses, groups)), _find_gaps(run, groups))
    converged = convergence.finalize(await _judge_gaps(run, claims, state, gaps))
    run.keep("convergence", converged)
    return _verification(run, analyses, grouped, claims, converged)


async def _enter(run: Run, claims: Claims, merged: Sequence[list[Source]]) -> dict[str, list[Source]]:
    """Number new findings, prove them, and add them to the claims."""
    entered = numbered(merged, len(claims.sources) + 1)
    claims.sources |= entered
    proved = dict(zip(entered, await together(*(prove(run, sources) for sources in merged)), strict=True))
    claims.proofs |= {name: each.proof for name, each in proved.items() if each.proof}
    claims.fixes |= {name: each.fix for name, each in proved.items() if each.fix}
    return entered


def _policy(run: Run, analyses: Analyses, grouped: Grouped) -> VotingPolicy:
    return VotingPolicy(
        vendors={worker.id: worker.vendor for worker in analyses.workers},
        gate=run.settings.fail_on or next(reversed(run.profile.gates), None),
        approximate=grouped.by == "local",
        challenge_all=run.settings.challenge_all or run.profile.challenges_all,
        spares_minor=bool(run.profile.gates),
    )


def _seed(run: Run, analyses: Analyses, groups: Sequence[Group]) -> WorkState:
    config = ConvergenceConfig(
        enabled=run.settings.convergence,
        adversarial=run.profile.adversarial if run.settings.adversarial is None else run.settings.adversarial,
        effective_max_rounds=run.briefing.rounds,
    )
    workers = [Participant(worker_id=worker.id) for worker in analyses.workers]
    return convergence.seed(Groups(task_key=run.manifest.task_key, config=config, workers=workers, groups=list(groups)))


async def _rounds(run: Run, claims: Claims, state: WorkState) -> WorkState:
    plan = convergence.plan_round(state)
    if plan.action is Action.FINALIZE:
        run.progress.checkpoint("phase-5.5-convergence", round=0, queue=0)
    while plan.action is Action.DISPATCH:
        run.progress.checkpoint("phase-5.5-convergence", round=plan.round, queue=len(state.queue))
        results = await hold_vote(run, claims, plan, f"vote-r{plan.round}", adversarial=state.config.adversarial)
        state = convergence.apply_round(state, plan, results)
        run.progress(Activity(kind="round-completed", text=f"Round {plan.round} left {len(state.queue)} unsettled."))
        plan = convergence.plan_round(state)
    return state


async def _find_gaps(run: Run, groups: Sequence[Group]) -> list[Source]:
    """Ask the critic, if there is one, what the analysers missed."""
    critic = run.roster.critic
    if critic is None:
        return []
    prompt = run.briefing.prompt("critic", groups=groups)
    outcome = await run.agents.ask(must_read(run, run.call(critic, "critic", prompt, Analysis, role=Role.CRITIC)))
    gaps = await checked_sources(run, critic.id, raised_in(outcome))
    run.progress.checkpoint("phase-5.6-critic", provider=critic.provider, gaps=len(gaps))
    return gaps


async def _judge_gaps(run: Run, claims: Claims, state: WorkState, gaps: Sequence[Source]) -> WorkState:
    """Prove the critic's findings, and put them to one round of votes."""
    if not gaps:
        return state
    entered = await _enter(run, claims, [[gap] for gap in gaps])
    groups = [as_group(name, sources) for name, sources in entered.items()]
    results = await hold_vote(
        run, claims, plan_gap_round(state, groups), "vote-gaps", adversarial=state.config.adversarial
    )
    return apply_critic_gaps(state, GapResults(gaps=groups, dispatches=results.dispatches, votes=results.votes))


def _verification(
    run: Run, analyses: Analyses, grouped: Grouped, claims: Claims, converged: Converged
) -> CrossVerification:
    gates = [*run.profile.gates, *filter(None, [run.settings.fail_on])]
    unsupported = ranked_findings(converged.unsupported_gaps, claims, gates)
    _ask_about_unjudged(run, [gap for gap in unsupported if gap.unverified])
    return CrossVerification(
        final_state=converged.final_state,
        round2_skipped_reason=converged.round2_skipped_reason,
        total_rounds=converged.total_rounds,
        round_history=converged.round_history,
        final_classification_counts=converged.final_classification_counts,
        grouped_by=grouped.by,
        self_checked=len({worker.vendor for worker in analyses.workers}) == 1,
        statements=analyses.statements,
        findings=ranked_findings(converged.findings, claims, gates),
        disputed_gaps=[gap for gap in unsupported if gap.standing is not Standing.REFUTED],
        refuted_gaps=[gap for gap in unsupported if gap.standing is Standing.REFUTED],
    )


def _ask_about_unjudged(run: Run, gaps: Sequence[Finding]) -> None:
    """Enter a question for each gap that nobody could vote on, since it is neither upheld nor refuted."""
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
