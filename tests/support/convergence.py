"""Short ways to write groups, votes and sources."""

from okstra.crosscheck.convergence import apply_critic_gaps, apply_round, finalize, plan_gap_round, plan_round, seed
from okstra.crosscheck.convergence.records import GapResults, Group, Groups, RoundResults
from okstra.crosscheck.evidence import Evidence
from okstra.crosscheck.findings import Source

VOTES = {
    "agree": {"verdict": "agree"},
    "supplement": {"verdict": "supplement"},
    "counter": {"verdict": "disagree", "basis": "counter-evidence"},
    "burden": {"verdict": "disagree", "basis": "burden-not-met"},
}
FAILURES = ("timeout", "error", "not-run")


def group(finding_id, raised_by, **fields):
    """Workers are single letters, so `raised_by="ab"` is two of them."""
    items = [f"{worker}:{finding_id}" for worker in raised_by]
    return Group(finding_id=finding_id, origin_worker=raised_by[0], source_items=items, **fields)


def seeded(*groups, analysers="abc", rounds=2, **config):
    workers = [*({"workerId": name} for name in analysers), {"workerId": "writer", "audience": "report-writer"}]
    return seed(
        Groups(task_key="shop:cart:1", workers=workers, config={"effectiveMaxRounds": rounds, **config}, groups=groups)
    )


def answered(plan, answers):
    """Each worker's answer is a failure, a vote on its whole batch, or votes by finding id. Others stay silent."""
    dispatches, votes = [], []
    for batch in plan.dispatches:
        answer = answers.get(batch.worker)
        dispatches.append({"worker": batch.worker, "status": answer if answer in FAILURES else "completed"})
        for item in batch.finding_ids:
            if vote := VOTES.get(answer.get(item) if isinstance(answer, dict) else answer):
                votes.append({"findingId": item, "worker": batch.worker, **vote})
    return {"dispatches": dispatches, "votes": votes}


def played(state, *rounds):
    for answers in rounds:
        plan = plan_round(state)
        state = apply_round(state, plan, RoundResults(round=plan.round, **answered(plan, answers)))
    return state


def criticised(state, gaps, answers):
    return apply_critic_gaps(state, GapResults(gaps=gaps, **answered(plan_gap_round(state, gaps), answers)))


def classes(state):
    return {each.finding_id: (each.classification, each.unverified) for each in finalize(state).findings}


def cited(status="verified", path="cart.py", line=3, **fields):
    return Evidence(path=path, line=line, status=status, **fields)


def source(ref, title="The total is wrong", **fields):
    worker, item = ref.split(":")
    return Source(worker=worker, item_id=item, title=title, **fields)
