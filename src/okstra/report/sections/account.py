"""How the result came about: rounds, calls, cost, and what each agent said besides its findings."""

from collections.abc import Sequence

from okstra.crosscheck.convergence.records import FinalState, RoundSummary
from okstra.crosscheck.findings import CrossVerification, Statement
from okstra.model.calls import CallReport, CallStatus, total_usage
from okstra.report.amounts import AT_LEAST, UNKNOWN, Amount, cost, tokens
from okstra.report.blocks import (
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
from okstra.report.record import Record
from okstra.report.words import names, unslugged
from okstra.text import duration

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
_REMARK_COLUMNS = ("Agent", "Step", "What happened")
_ATTEMPTS = "Attempts:"
_MENDED = "Its answer had to be mended."
_SUPERSEDED = "Paid for earlier, and no longer part of the result."
_UNPRICED = "Not every call reported what it used, or has a known price."
SAID_OF_ANY_CALL = (*_REMARK_COLUMNS, _ATTEMPTS, _MENDED, _SUPERSEDED, _UNPRICED, AT_LEAST, UNKNOWN)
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
    rows: list[list[Inline]] = [
        [Verbatim(call.worker), Mono(call.step), remarks]
        for call in record.execution_status
        if (remarks := _remarks(call))
    ]
    table = Table(_REMARK_COLUMNS, rows)
    return Section("Timeline of calls", [_timeline(record.execution_status), table], folded=True)


def _timeline(reports: Sequence[CallReport]) -> Bars:
    """A bar for each call. Time in which no call ran is cut out, since a resumed run may have rested for days."""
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


def _remarks(call: CallReport) -> list[Span]:
    """What is worth saying of a call; nothing if it simply answered."""
    remarks: list[Span] = []
    if call.status is not CallStatus.COMPLETED:
        remarks += [Badge(unslugged(call.status), "bad"), call.reason or unslugged(call.cause or "")]
    remarks += [*call.violations, *[_MENDED] * call.repaired, *[_SUPERSEDED] * call.superseded]
    return [*remarks, _ATTEMPTS, Verbatim(str(call.attempts))] if call.attempts > 1 else remarks


def spending(record: Record) -> Section:
    made = [call for call in record.execution_status if call.attempts]
    if not made:
        return Section("Cost", [])
    rows: list[list[Inline]] = []
    for worker in dict.fromkeys(call.worker for call in made):
        own = [call for call in made if call.worker == worker]
        rows.append(
            [Verbatim(worker), names(dict.fromkeys(c.model_served or c.model for c in own)), *_usage_cells(own)]
        )
    table = Table(["Agent", "Model", "Calls", "Tokens", "Cost"], [*rows, ["Total", "", *_usage_cells(made)]])
    gap = _UNPRICED if any(call.usage.cost_usd is None for call in made) else ""
    return Section("Cost", [table, Paragraph(gap, quiet=True)], folded=True)


def _usage_cells(made: Sequence[CallReport]) -> list[Inline]:
    usage = total_usage(made)
    whole, known = usage.grand, usage.known
    count = Verbatim(str(sum(call.attempts for call in made)))
    return [count, _shown(tokens(whole.total_tokens, known.total_tokens)), _shown(cost(whole.cost_usd, known.cost_usd))]


def _shown(amount: Amount) -> list[Span]:
    return [amount.words, Verbatim(amount.figure)]


def own_words(record: Record) -> Section:
    remarks = [_statement(statement, record) for statement in record.cross_verification.statements]
    return Section("Each agent in its own words", remarks, folded=True)


def _statement(statement: Statement, record: Record) -> Remark:
    raised = [Ref(f.finding_id) for f in record.cross_verification.findings if statement.worker in f.raised_by]
    unknowns = [("Could not establish", unknown) for unknown in statement.unknowns]
    facts = Facts([("Angle", Verbatim(statement.lens)), ("Raised", raised or "no findings"), *unknowns])
    return Remark(Verbatim(statement.worker), [facts])
