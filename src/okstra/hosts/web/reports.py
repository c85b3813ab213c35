"""A report as it is served: its record, which is never edited, read together with all that has been decided since."""

from collections.abc import Callable, Iterator, Sequence

from okstra.crosscheck.findings import Finding
from okstra.fix.examined import Examined
from okstra.hosts.web.actions import actions_taken, ask_log
from okstra.hosts.web.present import Links, Present, what_now
from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.words import Mending, RunOutcome
from okstra.planning.approval import approvable_plan, approvals, is_approved, latest_plan
from okstra.report.blocks import (
    Action,
    ApprovalForm,
    Block,
    Callout,
    Card,
    CommandLine,
    Document,
    Inline,
    Input,
    Link,
    Paragraph,
    Section,
    Verbatim,
)
from okstra.report.language import Language
from okstra.report.prose import walk
from okstra.report.record import Record
from okstra.report.words import dotted, unslugged
from okstra.review.dismissals import review_as_it_stands
from okstra.run.phase import load_phase
from okstra.run.published import read_record
from okstra.run.status import FIXABLE, REVIEW
from okstra.run.views import document_of
from okstra.store.layout import RunFiles
from okstra.store.questions import QuestionLedger
from okstra.tasks.show import exchange_blocks, exchanges_about, exchanges_of
from okstra.text import clock


def report_page(now: Present, files: RunFiles, links: Links) -> tuple[Document, Language]:
    written = read_record(files.record)
    record = as_it_stands(files, written)
    page, language = document_of(files.record, record, load_phase(files.task_type))
    body, approval = _approval_apart(now, files, page.body)
    if files.task_type in FIXABLE:
        body = _with_cards(body, _Findings(now, Examined(files, record, record.cross_verification.in_view)).extended)
    task = Link("The review" if now.task.is_review else "The task", links.task(now.task))
    since = [*_later_runs(now, files, links), *_dismissed_since(written, record)]
    opening = [
        Paragraph(dotted([[Link("All tasks", links.home)], [task, ":", now.badge]]), quiet=True),
        Callout("Since this report", since, "neutral"),
        *approval,
        *what_now(now, links, files, [each.id for each in record.clarification_items]),
        *(block for block in page.opening if not isinstance(block, CommandLine)),
    ]
    return replace(page, opening=opening, body=body), language


def as_it_stands(files: RunFiles, written: Record) -> Record:
    """A record with today's dismissals and answers."""
    record = review_as_it_stands(files, written) if files.task_type == REVIEW else written
    today = {each.id: each for each in QuestionLedger(files.task).all()}
    questions = [today.get(each.id, each) for each in record.clarification_items]
    # Whether it still waits is for the task's state to say.
    outcome = RunOutcome.COMPLETED if record.outcome is RunOutcome.WAITING else record.outcome
    return replace(record, clarification_items=questions, outcome=outcome)


def _dismissed_since(written: Record, today: Record) -> Iterator[Inline]:
    for then, finding in zip(written.cross_verification.in_view, today.cross_verification.in_view, strict=True):
        if bool(then.dismissed) != bool(finding.dismissed):
            yield f"You have {'dismissed' if finding.dismissed else 'restored'} {finding.finding_id}."


def _later_runs(now: Present, files: RunFiles, links: Links) -> Iterator[Inline]:
    own = next(run for run in now.runs if (run.task_type, run.seq) == (files.task_type, files.seq))
    alike = [run.seq for run in now.runs if run.published and (run.task_type, run.stage) == (own.task_type, own.stage)]
    if (last := max(alike)) > own.seq:
        later = Link(f"{unslugged(own.task_type)} {last}", links.report(now.task.run(own.task_type, last)))
        yield ["There is a later one:", later]
    elif own.task_type in FIXABLE:
        for fix in [run for run in now.runs[now.runs.index(own) :] if run.mending is Mending.APPLIED][-1:]:
            yield ["You have applied", Link(f"fix {fix.seq}", links.report(now.task.run(fix.task_type, fix.seq))), "."]
    if own.abandoned:
        yield "The task has started over, so nothing is built on this."


def _approval_apart(now: Present, files: RunFiles, body: Sequence[Block]) -> tuple[list[Block], list[Block]]:
    """Take a plan's approval out of the body. Returns the rest, and what stands for it on the first screen."""
    forms = [block for block in walk(body) if isinstance(block, ApprovalForm)]
    rest = [block for block in body if not (forms and forms[0] in walk([block]))]
    return rest, _approval(now, files, forms[0]) if forms else []


def _approval(now: Present, files: RunFiles, form: ApprovalForm) -> list[Block]:
    task = now.task
    if (current := latest_plan(task)) is None or current.files != files:
        return [Callout("This plan has been replaced", ["It can no longer be approved or carried out."])]
    try:
        approvable_plan(task)
    except Refused as refusal:
        return [Callout("This plan cannot be approved as it is", [Verbatim(refusal.problem)])]
    if is_approved(task, None):
        given = list(approvals(task))[-1]
        option = f", with option {given.option}" if given.option else ""
        return [Callout("You have approved this plan", [Verbatim(f"{clock(given.at)}{option}.")], "good")]
    consent = "Approving lets an agent change the files named below, and okstra run every command shown."
    return [] if now.activity else [Paragraph(consent, quiet=True), form]


def _with_cards(blocks: Sequence[Block], changed: Callable[[Card], Card]) -> list[Block]:
    def redone(block: Block) -> Block:
        if isinstance(block, Section):
            return replace(block, blocks=_with_cards(block.blocks, changed))
        return changed(block) if isinstance(block, Card) else block

    return list(map(redone, blocks))


class _Findings:
    """Adds to each finding's card what was asked about it, and what can be done with it."""

    def __init__(self, now: Present, examined: Examined) -> None:
        self._now, self._examined = now, examined
        self._by_id = {each.finding_id: each for each in examined.findings}
        runs = [run for run in now.runs if run.published and not run.abandoned and run.task_type in FIXABLE]
        self._is_latest = [now.task.run(run.task_type, run.seq) for run in runs[-1:]] == [examined.files]

    def extended(self, card: Card) -> Card:
        if (finding := self._by_id.get(card.id)) is None:
            return card
        commit = self._examined.record.header.snapshot.commit
        asked = [block for each in exchanges_about(self._examined, finding) for block in exchange_blocks(each, commit)]
        offered: list[Block] = [*self._unanswered(finding), *self._actions(finding)] if self._is_latest else []
        return replace(card, blocks=[*card.blocks, *asked, *offered])

    def _unanswered(self, finding: Finding) -> Iterator[Callout]:
        """The last question that a page put, while it has no answer."""
        task, written = self._now.task, self._examined.record.header.created_at
        for last in [each for each in actions_taken(task) if each.asked.verb == "ask" and each.at > written][-1:]:
            if last.asked.finding != finding.finding_id or any(each.asked_at > last.at for each in exchanges_of(task)):
                return
            question = Verbatim(last.asked.words)
            if self._now.asking:
                yield Callout("An agent is answering your question", [question], "neutral")
                return
            said = ask_log(task).read_text(errors="replace") if ask_log(task).exists() else ""
            complaint = f"\n{said}".partition("\nokstra: ")[2]
            yield Callout("Your question got no answer", [question, Verbatim(complaint or "It was stopped.")], "bad")

    def _actions(self, finding: Finding) -> Iterator[Action]:
        def action(label: str, verb: str, command: str, *inputs: Input) -> Action:
            name = finding.finding_id
            return Action(
                label, f"okstra {command} {name}", verb=verb, seen=self._now.stamp, finding=name, inputs=inputs
            )

        if finding.is_open and not self._now.activity:
            yield action("Fix", "fix", "fix")
        yield action("Ask", "ask", "ask", Input("words", "Your question"))
        if finding.identity and finding.dismissed:
            yield action("Take the dismissal back", "restore", "dismiss --undo")
        elif finding.identity and finding.is_open:
            yield action("Dismiss", "dismiss", "dismiss", Input("words", "Why it can stay as it is"))
