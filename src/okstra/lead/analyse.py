"""Every analyser gets the same prompt at once, and what each cites is checked."""

from collections.abc import Sequence
from dataclasses import dataclass

from okstra.lead.run import Run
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


async def analyse(run: Run) -> Analyses:
    run.progress.checkpoint("phase-2-prompts")
    prompt = run.briefing.prompt("analyse")
    return await dispatch(run, [run.call(worker, "analyse", prompt, Analysis) for worker in run.roster.analysers])


async def dispatch(run: Run, calls: Sequence[Call[Analysis]]) -> Analyses:
    run.progress.checkpoint("phase-3-team-create", workers=len(calls))
    for call in calls:
        run.progress.checkpoint("phase-4-dispatch", worker=call.worker.id, model=call.worker.model)
    run.progress.poll(about_to_start=len(calls))
    answers = [(outcome.call.worker, outcome.answer) for outcome in await run.agents.ask_all(calls) if outcome.answer]
    if not answers:
        raise Failed("No analyser answered, so there is no result.")
    return Analyses(
        workers=[worker for worker, _ in answers],
        sources=[source for worker, answer in answers for source in checked_sources(run, worker, answer)],
        statements=[Statement(worker=who.id, lens=answer.lens, unknowns=answer.unknowns) for who, answer in answers],
    )


def checked_sources(run: Run, worker: Worker, analysis: Analysis) -> list[Source]:
    return [
        Source(
            worker=worker.id,
            item_id=item_id,
            title=finding.title.strip(),
            detail=finding.detail.strip(),
            severity=finding.severity,
            tickets=[ticket.strip() for ticket in finding.tickets if ticket.strip()],
            evidence=run.checker.check_all(finding.evidence, f"{finding.title}\n{finding.detail}"),
            proof_script=finding.proof if finding.proof and finding.proof.command else None,
        )
        for item_id, finding in _by_distinct_id(analysis.findings).items()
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
