"""What became of each thing that the brief asked for, and what is left for later."""

from okstra.model.blocks import Badge, Bullets, Inline, Mono, Ref, Section, Span, Table, Tone, Verbatim
from okstra.model.findings import Standing
from okstra.model.narrative import CoverageState, StateMatch
from okstra.model.record import Record
from okstra.report.words import unslugged

_TONES: dict[str, Tone] = {
    CoverageState.ADDRESSED: "good",
    CoverageState.DEFERRED: "warn",
    CoverageState.BLOCKED: "bad",
    StateMatch.MATCHING: "good",
    StateMatch.DIFFERING: "bad",
}


def coverage(record: Record) -> Section:
    items: list[list[Inline]] = [
        [Mono(item.id), _state(item.state), item.explanation] for item in record.end_state_coverage
    ]
    values: list[list[Inline]] = [
        [Verbatim(check.expected), _state(check.result), check.found] for check in record.expected_state
    ]
    return Section(
        "Coverage of the brief",
        [
            Section("By ticket", [Table(["Ticket", "Upheld", "In doubt", "Refuted"], _by_ticket(record))]),
            Section("Expected and preserved behaviour", [Table(["Item", "State", "How, or why not"], items)]),
            Section("Expected state", [Table(["Expected", "Result", "Found"], values)]),
        ],
    )


def _state(word: str) -> Badge:
    return Badge(unslugged(word), _TONES.get(word, "neutral"))


def _by_ticket(record: Record) -> list[list[Inline]]:
    if len(record.header.tickets) < 2:
        return []
    rows: dict[str, list[list[Span]]] = {ticket: [[], [], []] for ticket in record.header.tickets}
    for finding in record.cross_verification.in_view:
        column = 0 if finding.standing.upheld else 2 if finding.standing is Standing.REFUTED else 1
        for ticket in finding.ticket_ids or ["unknown"]:
            rows.setdefault(ticket, [[], [], []])[column].append(Ref(finding.finding_id))
    return [[Mono(ticket), *(refs or "none" for refs in columns)] for ticket, columns in rows.items()]


def follow_ups(record: Record) -> Section:
    items = [f"{task.title}\n{task.reason}" for task in record.follow_up_tasks if not task.continues_task]
    return Section("Follow-up work", [Bullets(items)])
