"""From findings to a plan that has been attacked. Resuming runs this again over the journal."""

from okstra.phases.implementation_planning.asking import Interview
from okstra.phases.implementation_planning.version import Version
from okstra.phases.implementation_planning.voting import break_ties, let_the_lead_settle, vote
from okstra.phases.implementation_planning.writing import Desk
from okstra.rules.plan.rewrite import loop_end


async def verified_plan(desk: Desk) -> Version:
    run = desk.run
    plan = await desk.first_draft()

    # 1. Every analyser tries to break every item.
    plan = await vote(run, plan)
    # 2. Ties go to the critic.
    plan = await break_ties(run, plan)

    # 3. One automatic rewrite, of what the planner can mend.
    if mending := await desk.the_one_rewrite(plan):
        plan, rewritten = await desk.mend(plan, mending)
        # 4. A second round, on the items that changed.
        plan = await break_ties(run, await vote(run, plan))
        plan = plan.noting(stop_reason=loop_end(mending.objected, plan.items, plan.finished))
        # 5. The lead may settle what is mere judgement.
        plan = await let_the_lead_settle(run, plan) if rewritten else plan

    # 6. The user settles the rest. An answer may change the plan, and what changes is verified.
    interview = Interview(run, [finding.finding_id for finding in desk.findings.findings])
    while answers := await interview.answers_on(plan):
        plan = await break_ties(run, await vote(run, await desk.revise(plan, answers)))
    return plan
