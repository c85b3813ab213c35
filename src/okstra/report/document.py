"""What a report says, and in which order. The renderers only draw this."""

from collections.abc import Sequence

from okstra.model.blocks import Block, Document, Mono, Span, Verbatim
from okstra.model.record import Header, Record
from okstra.report.language import ENGLISH, Language
from okstra.report.sections import account, coverage, findings, questions, verdict
from okstra.report.words import dotted, unslugged


def describe(record: Record, deliverable: Sequence[Block], language: Language) -> Document:
    header = record.header
    return Document(
        kind=unslugged(header.task_type).capitalize() + (f", stage {header.stage}" if header.stage else ""),
        task_key=header.task_key,
        date=header.created_at.strftime("%Y-%m-%d %H:%M %Z").strip(),
        subject=header.title,
        badges=verdict.badges(record),
        headline=record.final_verdict.headline,
        opening=verdict.opening(record),
        body=[
            *deliverable,
            findings.reproduction(record.repro),
            findings.standing_findings(record),
            coverage.coverage(record),
            questions.questions(record),
            questions.decisions(record.user_decisions),
            coverage.follow_ups(record),
            findings.refuted_findings(record),
            account.rounds(record.cross_verification),
            account.calls(record),
            account.spending(record),
            account.own_words(record),
        ],
        colophon=_colophon(header, language),
    )


def _colophon(header: Header, language: Language) -> list[Span]:
    snapshot = header.snapshot
    code: list[Span] = ["a folder without git"]
    if snapshot.base_commit:
        code = [Mono(snapshot.branch or ""), Mono(snapshot.base_commit[:10])]
        code += ["with uncommitted changes"] if snapshot.uncommitted else []
    parts: list[list[Span]] = [
        ["Code examined:", *code],
        ["Run number", Verbatim(str(header.seq))],
        [Verbatim(f"Okstra {header.okstra_version}")],
    ]
    return dotted(parts if language == ENGLISH else [*parts, ["Translated by a model. The record is in English."]])
