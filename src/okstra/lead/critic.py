"""The critic names what every analyser missed, and the analysers vote on that."""

from collections.abc import Sequence

from okstra.lead.analyse import checked_sources, must_read, raised_in
from okstra.lead.ask import mention
from okstra.lead.prove import prove
from okstra.lead.run import Run
from okstra.lead.vote import Docket, hold_vote
from okstra.model.answers import Analysis
from okstra.model.calls import Role
from okstra.model.convergence import GapResults, Group, WorkState
from okstra.model.findings import Finding, Source
from okstra.model.questions import LEAD_DIRECTED, Question
from okstra.rules.convergence import apply_critic_gaps, plan_gap_round
from okstra.rules.grouping import as_group


async def find_gaps(run: Run, groups: Sequence[Group]) -> list[Source]:
    critic = run.roster.critic
    if critic is None:
        return []
    prompt = run.briefing.prompt("critic", groups=groups)
    outcome = await run.agents.ask(must_read(run, run.call(critic, "critic", prompt, Analysis, role=Role.CRITIC)))
    gaps = checked_sources(run, critic.id, raised_in(outcome))
    run.progress.checkpoint("phase-5.6-critic", provider=critic.provider, gaps=len(gaps))
    return gaps


async def judge_gaps(run: Run, docket: Docket, state: WorkState, gaps: Sequence[Source]) -> WorkState:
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
