"""Lays a record out as a document of blocks, from which the HTML and the Markdown are both drawn."""

from collections.abc import Sequence

from okstra.crosscheck.findings import Standing
from okstra.crosscheck.narrative import CoverageState, StateMatch
from okstra.report.blocks import (
    Badge,
    Block,
    Bullets,
    Document,
    FindingsSection,
    Inline,
    Mono,
    Ref,
    Section,
    Span,
    Table,
    Tone,
    Verbatim,
)
from okstra.report.language import ENGLISH, Language
from okstra.report.record import Header, Record
from okstra.report.sections import account, findings, questions, verdict
from okstra.report.words import dotted, unslugged
from okstra.text import clock

_TONES: dict[str, Tone] = {
    CoverageState.ADDRESSED: "good",
    CoverageState.DEFERRED: "warn",
    CoverageState.BLOCKED: "bad",
    StateMatch.MATCHING: "good",
    StateMatch.DIFFERING: "bad",
}


def describe(record: Record, deliverable: Sequence[Block], language: Language) -> Document:
    """Put the report's sections in order, with the phase's own first."""
    header, placed = record.header, any(isinstance(block, FindingsSection) for block in deliverable)
    return Document(
        kind=unslugged(header.task_type).capitalize() + (f", stage {header.stage}" if header.stage else ""),
        task_key=header.task_key,
        date=clock(header.created_at),
        subject=header.title,
        badges=verdict.badges(record),
        headline=record.final_verdict.headline,
        opening=verdict.opening(record),
        body=[
            *deliverable,
            findings.reproduction(record.repro),
            *([] if placed else [findings.standing_findings(record)]),
            _coverage(record),
            questions.questions(record),
            questions.decisions(record.user_decisions),
            _follow_ups(record),
            findings.refuted_findings(record),
            account.rounds(record.cross_verification),
            account.calls(record),
            account.spending(record),
            account.own_words(record),
        ],
        colophon=_colophon(header, language),
    )


def _coverage(record: Record) -> Section:
    """What became of each thing that the brief asked for."""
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


def _follow_ups(record: Record) -> Section:
    items = [f"{task.title}\n{task.reason}" for task in record.follow_up_tasks if not task.continues_task]
    return Section("Follow-up work", [Bullets(items)])


def _colophon(header: Header, language: Language) -> list[Span]:
    snapshot = header.snapshot
    code: list[Span] = (
        [Mono(snapshot.branch), "before its first commit"] if snapshot.branch else ["a folder without git"]
    )
    if snapshot.base_commit:
        code = [Mono(snapshot.branch or ""), Mono(snapshot.base_commit[:10])]
        code += ["with uncommitted changes"] if snapshot.uncommitted else []
    parts: list[list[Span]] = [
        ["Code examined:", *code],
        ["Run number", Verbatim(str(header.seq))],
        [Verbatim(f"Okstra {header.okstra_version}")],
    ]
    return dotted(parts if language == ENGLISH else [*parts, ["Translated by a model. The record is in English."]])
