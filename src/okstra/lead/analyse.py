"""Every analyser gets the same prompt at once, and what each cites is checked."""

from collections.abc import Sequence
from dataclasses import dataclass

from okstra.lead.run import Run, in_parts
from okstra.model.answers import Analysis, RaisedFinding
from okstra.model.calls import Call
from okstra.model.errors import Failed
from okstra.model.findings import Source, Statement
from okstra.model.roster import Worker
from okstra.rules.text import one_line


@dataclass(frozen=True)
class Analyses:
    """From the analysers that answered, in roster order."""

    workers: list[Worker]
    sources: list[Source]
    statements: list[Statement]
    """Only of those that answered in full, where the work was split across calls."""


async def analyse(run: Run, prompts: Sequence[str] = ()) -> Analyses:
    """`prompts` stand in for the phase's own, where the work is too large for one call."""
    parts = in_parts("analyse", prompts or [run.briefing.prompt("analyse")])
    calls = [
        run.call(worker, "analyse", prompt, Analysis, step=step)
        for step, prompt in parts
        for worker in run.roster.analysers
    ]
    return await dispatch(run, calls)


async def dispatch(run: Run, calls: Sequence[Call[Analysis]]) -> Analyses:
    run.progress.checkpoint("phase-2-prompts")
    run.progress.checkpoint("phase-3-team-create", workers=len(calls))
    for call in calls:
        run.progress.checkpoint("phase-4-dispatch", worker=call.worker.id, model=call.worker.model)
    run.progress.poll(about_to_start=len(calls))
    outcomes = await run.agents.ask_all(calls)
    answers: dict[Worker, list[Analysis]] = {call.worker: [] for call in calls}
    for outcome in outcomes:
        answers[outcome.call.worker] += filter(None, [outcome.answer])
    heard = [worker for worker, parts in answers.items() if parts]
    if not heard:
        raise Failed("No analyser answered, so there is no result.")
    incomplete = {outcome.call.worker for outcome in outcomes if outcome.answer is None}
    raised = {worker.id: [finding for part in answers[worker] for finding in part.findings] for worker in heard}
    return Analyses(
        workers=heard,
        sources=[source for name, findings in raised.items() for source in checked_sources(run, name, findings)],
        statements=[_statement(worker, answers[worker]) for worker in heard if worker not in incomplete],
    )


def _statement(worker: Worker, parts: Sequence[Analysis]) -> Statement:
    return Statement(worker=worker.id, lens=parts[0].lens, unknowns=[text for part in parts for text in part.unknowns])


def checked_sources(run: Run, author: str, findings: Sequence[RaisedFinding]) -> list[Source]:
    return [
        Source(
            worker=author,
            item_id=item_id,
            title=finding.title.strip(),
            detail=finding.detail.strip(),
            severity=finding.severity,
            tickets=[ticket.strip() for ticket in finding.tickets if ticket.strip()],
            evidence=run.checker.check_all(finding.evidence, f"{finding.title}\n{finding.detail}"),
            proof_script=finding.proof if finding.proof and finding.proof.command else None,
        )
        for item_id, finding in _by_distinct_id(findings).items()
    ]


def _by_distinct_id(findings: Sequence[RaisedFinding]) -> dict[str, RaisedFinding]:
    """Models leave ids out and repeat them; neither may lose a finding."""
    named: dict[str, RaisedFinding] = {}
    for position, finding in enumerate(findings, 1):
        item_id = one_line(finding.id, 60) or f"F-{position}"
        while item_id in named:
            item_id += f"~{position}"
        named[item_id] = finding
    return named
