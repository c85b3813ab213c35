"""How the result came about: rounds, calls, cost, and what each agent said besides its findings."""

from collections import defaultdict
from collections.abc import Sequence

from okstra.agents.usage import known_sum
from okstra.model.blocks import (
    Badge,
    Bar,
    Bars,
    Facts,
    Inline,
    Mono,
    Paragraph,
    Ref,
    Remark,
    Section,
    Span,
    Table,
    Verbatim,
)
from okstra.model.calls import CallReport, CallStatus, Usage
from okstra.model.convergence import FinalState, RoundSummary
from okstra.model.findings import CrossVerification, Statement
from okstra.model.record import Record
from okstra.report.words import AT_LEAST, UNKNOWN, cost, duration, names, tokens, unslugged

_ENDINGS = {
    FinalState.CONVERGED: "Voting ended with nothing left to settle.",
    FinalState.MAX_ROUNDS_REACHED: "Voting stopped at the limit of rounds, with findings still unsettled.",
    FinalState.ABORTED_NON_RESULT: "Voting was abandoned: no agent answered in the last round.",
}
_GROUPINGS = {
    "model": "A model grouped the findings that state the same problem.",
    "local": "A local text matcher grouped similar findings. Its merges are approximate.",
    "none": "",
}
_INSTEAD = "instead of"
_ATTEMPTS = "Attempts:"
_MENDED = "Its answer had to be mended."
_SUPERSEDED = "Paid for earlier, and no longer part of the result."
_UNPRICED = "Not every call reported what it used, or has a known price."
SAID_OF_ANY_CALL = (CallStatus.COMPLETED.value, _INSTEAD, _ATTEMPTS, _MENDED, _SUPERSEDED, _UNPRICED, AT_LEAST, UNKNOWN)
"""A translator's own call is listed too, and how it went is not known when it is given its phrases."""


def rounds(checked: CrossVerification) -> Section:
    if not checked.findings:
        return Section("Rounds", [])
    ending = _ENDINGS[checked.final_state] if checked.round_history else "No vote was held."
    columns = ["Round", "Put to the vote", "Settled", "Left open", "Voted", "Failed to vote"]
    table = Table(columns, [_round(summary) for summary in checked.round_history])
    return Section("Rounds", [Paragraph([_GROUPINGS[checked.grouped_by], ending]), table], folded=True)


def _round(summary: RoundSummary) -> list[Inline]:
    figures = (summary.round, summary.input_queue_size, summary.resolved_count, summary.carried_forward_count)
    voted = [batch.worker for batch in summary.dispatches if batch.status is CallStatus.COMPLETED]
    failed = [batch.worker for batch in summary.dispatches if batch.status is not CallStatus.COMPLETED]
    return [*(Verbatim(str(figure)) for figure in figures), names(voted or "–"), names(failed or "–")]


def calls(record: Record) -> Section:
    rows = [_call(call) for call in record.execution_status]
    table = Table(["Agent", "Step", "Model", "Result"], rows)
    return Section("Timeline of calls", [_timeline(record.execution_status), table], folded=True)


def _timeline(reports: Sequence[CallReport]) -> Bars:
    """Time in which no call ran is cut out, since a resumed run may have rested for days."""
    timed = sorted((call.started_at.timestamp() * 1000, n) for n, call in enumerate(reports) if call.started_at)
    bars, idle, reached = [], 0.0, 0.0
    for started, n in timed:
        idle += max(0, started - idle - reached)
        call, start = reports[n], started - idle
        label: list[Span] = [Verbatim(call.worker), Mono(call.step)]
        failed = call.status is not CallStatus.COMPLETED
        bars.append(
            Bar(label, call.duration_ms, start, Verbatim(duration(call.duration_ms)), "bad" if failed else "neutral")
        )
        reached = max(reached, start + call.duration_ms)
    return Bars(["Time at work, with pauses left out:", Verbatim(duration(reached))], bars, reached)


def _call(call: CallReport) -> list[Inline]:
    model: list[Span] = [Verbatim(call.model_served or call.model)]
    if call.model_differs:
        model += [_INSTEAD, Verbatim(call.model)]
    completed = call.status is CallStatus.COMPLETED
    result: list[Span] = [
        Badge(unslugged(call.status), "neutral" if completed else "bad"),
        call.reason or unslugged(call.cause or ""),
        _MENDED if call.repaired else "",
        _SUPERSEDED if call.superseded else "",
        *call.violations,
    ]
    if call.attempts > 1:
        result += [_ATTEMPTS, Verbatim(str(call.attempts))]
    return [Verbatim(call.worker), Mono(call.step), model, result]


def spending(record: Record) -> Section:
    by_worker: dict[str, list[Usage]] = defaultdict(list)
    for call in record.execution_status:
        by_worker[call.worker].append(call.usage)
    if not by_worker:
        return Section("Cost", [])
    usage = record.token_usage
    rows = [
        _spent(Verbatim(w), len(each), usage.by_worker.get(w, Usage()), known_sum(each))
        for w, each in by_worker.items()
    ]
    rows.append(_spent("Total", len(record.execution_status), usage.grand, usage.known))
    gap = _UNPRICED if usage.grand.cost_usd is None else ""
    return Section("Cost", [Table(["Agent", "Calls", "Tokens", "Cost"], rows), Paragraph(gap, quiet=True)], folded=True)


def _spent(who: Span, count: int, whole: Usage, known: Usage) -> list[Inline]:
    return [who, Verbatim(str(count)), tokens(whole, known), cost(whole, known)]


def own_words(record: Record) -> Section:
    remarks = [_statement(statement, record) for statement in record.cross_verification.statements]
    return Section("Each agent in its own words", remarks, folded=True)


def _statement(statement: Statement, record: Record) -> Remark:
    raised = [Ref(f.finding_id) for f in record.cross_verification.findings if statement.worker in f.raised_by]
    unknowns = [("Could not establish", unknown) for unknown in statement.unknowns]
    facts = Facts([("Angle", Verbatim(statement.lens)), ("Raised", raised or "no findings"), *unknowns])
    return Remark(Verbatim(statement.worker), [facts])
