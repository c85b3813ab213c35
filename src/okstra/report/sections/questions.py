"""What the user is asked, and what the user has decided."""

import shlex
from collections.abc import Collection, Sequence

from okstra.model.manifest import Decision
from okstra.model.questions import (
    Channel,
    Disposition,
    Option,
    Question,
    QuestionClass,
    QuestionState,
    chosen_options,
    remark_of,
    waits,
)
from okstra.report.blocks import (
    ApprovalForm,
    Badge,
    Block,
    Bullets,
    Card,
    Choice,
    CommandLine,
    Facts,
    Field,
    Form,
    Inline,
    Paragraph,
    Ref,
    Section,
    Verbatim,
)
from okstra.report.record import Record
from okstra.report.words import dotted
from okstra.text import clock

_RECOMMENDED = Badge("recommended", "good")
_DISPOSITIONS = {
    Disposition.ACCEPT_RISK: Badge("accepts the risk", "warn"),
    Disposition.REQUEST_REVISION: Badge("asks for a revision"),
    Disposition.REJECT: Badge("rejects", "bad"),
}


def questions(record: Record) -> Section:
    findings = {finding.finding_id for finding in record.cross_verification.in_view}
    return questions_of(record.header.task_key, record.clarification_items, findings)


def questions_of(task_key: str, asked: Sequence[Question], findings: Collection[str] = ()) -> Section:
    waiting = [_card(q, findings, _field(q, task_key)) for q in asked if q.state is QuestionState.OPEN]
    closed = [_card(q, findings, _answer(q)) for q in asked if q.state is not QuestionState.OPEN]
    return Section("Questions", [Form(waiting, "Save answers", "Send answers"), *closed])


def approval(form: ApprovalForm, task_key: str) -> Form:
    choices = [Choice(name, title, badges=[] if n else [_RECOMMENDED]) for n, (name, title) in enumerate(form.options)]
    how = "Add `--implementation-option ID` to pick another than the recommended one." if choices[1:] else ""
    typed = CommandLine("At a terminal", shlex.join(["okstra", "approve", task_key]), how)
    return Form([Field("option", choices, typed)], "Save approval", "Approve this plan", form.plan_digest)


def decisions(decided: Sequence[Decision]) -> Section:
    made: list[Inline] = [[Verbatim(clock(each.at)), ":", each.text] for each in decided]
    return Section("Decisions by the user", [Bullets(made)])


def _card(question: Question, findings: Collection[str], reply: Block) -> Card:
    origin = Paragraph(["Arises from", Ref(question.origin)] if question.origin in findings else "", quiet=True)
    assumed = Facts([("Assumed for now", "" if question.answer else question.assumption or "")])
    detail = map(Paragraph, question.detail.splitlines())
    return Card(question.statement, [*detail, origin, assumed, reply], question.id, _badges(question))


def _badges(question: Question) -> list[Badge]:
    if question.state is not QuestionState.OPEN:
        return [Badge(question.state.value, "good" if question.answer else "neutral")]
    critical = question.question_class is QuestionClass.CORRECTNESS_CRITICAL
    return [
        Badge("needs your answer", "warn") if waits(question) else Badge("optional"),
        *([Badge("affects correctness", "bad")] if critical else []),
    ]


def _field(question: Question, task_key: str) -> Field:
    typed = shlex.join(["okstra", "answer", task_key, question.id, "TEXT"])
    picks = "the ids of one or more options" if question.several else "the id of an option"
    how = f"In place of TEXT, give {picks}{'' if question.needs_option else ' or your own words'}."
    label = "A note" if question.needs_option else "Your own words, or a note" if question.options else "Your answer"
    command = CommandLine("At a terminal", typed, how if question.options else "")
    return Field(question.id, list(map(_choice, question.options)), command, label, question.several)


def _choice(option: Option) -> Choice:
    badges = [_RECOMMENDED if option.recommended else None, _DISPOSITIONS.get(option.disposition)]
    return Choice(option.id, option.label, option.effect, [badge for badge in badges if badge])


def _answer(question: Question) -> Facts:
    if (answer := question.answer) is None:
        return Facts([])
    return Facts(
        [
            ("Chosen", dotted([option.label] for option in chosen_options(question))),
            ("Answer", Verbatim(remark_of(question))),
            ("Effect", _DISPOSITIONS.get(answer.disposition, "")),
            ("Given", "through an agent, which relayed it" if answer.via is Channel.RELAYED else ""),
        ]
    )
