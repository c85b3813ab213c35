"""The analysis step: every analyser gets the same prompt at once, and what each cites is checked."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from okstra.agents.dispatcher import together
from okstra.crosscheck.answers import Analysis, RaisedFinding
from okstra.crosscheck.citations.unshown import Unshown
from okstra.crosscheck.context import Run, in_parts
from okstra.crosscheck.evidence import Citation, Evidence
from okstra.crosscheck.findings import Source, Statement
from okstra.crosscheck.prove import prove
from okstra.model.calls import Call, Outcome
from okstra.model.errors import Failed
from okstra.model.roster import Worker
from okstra.text import one_line


@dataclass(frozen=True)
class Analyses:
    """What the analysers answered, in roster order."""

    workers: list[Worker]
    """Those who go on to vote."""
    sources: list[Source]
    statements: list[Statement]
    """Only of those that answered in full, where the work was split across calls."""


async def analyse(run: Run, prompts: Sequence[str] = ()) -> Analyses:
    """Ask every analyser for findings. `prompts` replace the phase's own where the work is too large for one call."""
    parts = in_parts("analyse", prompts or [run.briefing.prompt("analyse")])
    calls = [
        run.call(worker, "analyse", prompt, Analysis, step=step)
        for step, prompt in parts
        for worker in run.roster.analysers
    ]
    return await dispatch(run, calls)


async def dispatch(run: Run, calls: Sequence[Call[Analysis]]) -> Analyses:
    """Make the analysis calls and collect what they raise. Fails if no analyser answered."""
    run.progress.checkpoint("phase-2-prompts")
    run.progress.checkpoint("phase-3-team-create", workers=len(calls))
    for call in calls:
        run.progress.checkpoint("phase-4-dispatch", worker=call.worker.id, model=call.worker.model)
    run.progress.poll(about_to_start=len(calls))
    parts: dict[Worker, list[Outcome[Analysis]]] = {call.worker: [] for call in calls}
    for outcome in await run.agents.ask_all((must_read(run, call) for call in calls), partial(_prove_early, run)):
        parts[outcome.call.worker].append(outcome)
    answers = {worker: [each.answer for each in outcomes if each.answer] for worker, outcomes in parts.items()}
    raised = {worker: list(chain(*map(raised_in, outcomes))) for worker, outcomes in parts.items()}
    voters = [worker for worker in parts if answers[worker]]
    if len(voters) < 2:  # nothing can pass now, but what was raised should still be judged
        voters = [worker for worker in parts if answers[worker] or raised[worker]]
    if not voters:
        raise Failed("No analyser answered, so there is no result.")
    return Analyses(
        workers=voters,
        sources=[source for worker in parts for source in await checked_sources(run, worker.id, raised[worker])],
        statements=[_statement(each, answers[each]) for each in parts if len(answers[each]) == len(parts[each])],
    )


def must_read(run: Run, call: Call[Analysis]) -> Call[Analysis]:
    """Make the call fail unless its answer shows that the worker read the code."""
    return replace(call, check_reading=partial(_reading_defect, run, call.prompt)) if call.worker.reads_files else call


def raised_in(outcome: Outcome[Analysis]) -> list[RaisedFinding]:
    """List the findings of a call's answer, and those of its rejected answers unless a later one repeats them."""
    findings = list(outcome.answer.findings) if outcome.answer else []
    for earlier in reversed(outcome.set_aside):
        findings += [each for each in earlier.findings if not any(_repeats(later, each) for later in findings)]
    return findings


async def checked_sources(run: Run, author: str, findings: Sequence[RaisedFinding]) -> list[Source]:
    """Turn one author's findings into sources, with their citations checked."""
    return [
        Source(
            worker=author,
            item_id=item_id,
            title=finding.title.strip(),
            detail=finding.detail.strip(),
            severity=finding.severity,
            tickets=[ticket.strip() for ticket in finding.tickets if ticket.strip()],
            evidence=await check_citations(run, finding.evidence, f"{finding.title}\n{finding.detail}"),
            proof_script=finding.proof if finding.proof and finding.proof.command else None,
            edits=finding.fix or [],
        )
        for item_id, finding in _by_distinct_id(findings).items()
    ]


async def check_citations(run: Run, citations: Sequence[Citation], prose: str) -> list[Evidence]:
    """Check citations against the run's code. That reads from git, so it is kept off the event loop."""
    return await asyncio.to_thread(run.checker.check_all, citations, prose)


async def _prove_early(run: Run, outcome: Outcome[Analysis]) -> None:
    """Run an author's checks while the others still work. The journal keeps the results until findings are grouped."""
    if run.briefing.asks_proof and (checked := [finding for finding in raised_in(outcome) if finding.proof]):
        sources = await checked_sources(run, outcome.call.worker.id, checked)
        await together(*(prove(run, [source]) for source in sources))


def _reading_defect(run: Run, prompt: str, analysis: Analysis) -> str | None:
    unshown = Unshown(run.code, prompt)
    of_findings = (run.checker.check_all(each.evidence, each.detail) for each in analysis.findings)
    cited = chain(run.checker.check_all(analysis.examined), chain.from_iterable(of_findings))
    if any(map(unshown.quoted_in, cited)) or not (example := next(unshown.paths(), None)):
        return None
    return (
        "Nothing in it shows that you read the code. Open the files, and under `examined` quote exactly at least one "
        "whole line that this prompt does not show, with its right number. "
        f"Any file will do; {one_line(example, 200)!r} has such lines."
    )


def _repeats(later: RaisedFinding, earlier: RaisedFinding) -> bool:
    return (
        later.title == earlier.title
        and later.severity.at_least(earlier.severity)
        and {(each.path, each.line) for each in later.evidence} >= {(each.path, each.line) for each in earlier.evidence}
    )


def _statement(worker: Worker, parts: Sequence[Analysis]) -> Statement:
    return Statement(worker=worker.id, lens=parts[0].lens, unknowns=[text for part in parts for text in part.unknowns])


def _by_distinct_id(findings: Sequence[RaisedFinding]) -> dict[str, RaisedFinding]:
    """Give each finding an id of its own. Models leave ids out and repeat them; neither may lose a finding."""
    named: dict[str, RaisedFinding] = {}
    for position, finding in enumerate(findings, 1):
        item_id = one_line(finding.id, 60) or f"F-{position}"
        while item_id in named:
            item_id += f"~{position}"
        named[item_id] = finding
    return named
