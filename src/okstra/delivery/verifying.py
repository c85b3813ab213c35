"""The cross-check of implemented code. Verifiers who see the whole work also say how each item of the brief stands."""

from collections.abc import Sequence

from okstra.crosscheck.analyse import dispatch
from okstra.crosscheck.answers import Analysis
from okstra.crosscheck.context import Run, comparing, in_parts
from okstra.crosscheck.converge import converge
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.graph import with_graph
from okstra.delivery.records import AnalysisOfTheWhole, ItemVerdict
from okstra.delivery.rules import items_to_meet
from okstra.model.diff import FileChange, parts_of
from okstra.model.words import folded
from okstra.workspace.threads import entered_in_thread


async def cross_check(
    run: Run, base: str, commit: str, files: Sequence[FileChange], *, is_whole: bool
) -> tuple[CrossVerification, list[ItemVerdict]]:
    """Have the change examined and voted on. If it `is_whole`, also gives each verifier's word on each item."""
    items = items_to_meet(run.inputs.brief) if is_whole else []
    answer_type: type[Analysis] = AnalysisOfTheWhole if is_whole else Analysis
    async with entered_in_thread(comparing(run, base, commit)) as (judging, _):
        judging = await with_graph(judging, files)
        prompts = [judging.briefing.prompt("analyse", diff=part, to_meet=items) for part in parts_of(files)]
        calls = [
            judging.call(worker, "analyse", prompt, answer_type, step=step)
            for step, prompt in in_parts("analyse", prompts or [run.briefing.prompt("analyse", to_meet=items)])
            for worker in run.roster.analysers
        ]
        verification = await converge(judging, await dispatch(judging, calls))
    steps, ids = {call.step for call in calls}, {folded(item.id): item.id for item in items}
    return verification, [
        ItemVerdict(id=ids[folded(said.id)], worker=outcome.call.worker.id, state=said.state, why=said.why)
        for outcome in run.agents.outcomes()
        if outcome.call.step in steps and isinstance(outcome.answer, AnalysisOfTheWhole)
        for said in outcome.answer.brief_items
        if folded(said.id) in ids
    ]
