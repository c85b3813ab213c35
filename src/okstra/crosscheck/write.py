"""The writing step: the writer turns classified findings into the phase's deliverable."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from okstra.crosscheck.briefing import classified_claim
from okstra.crosscheck.context import Run, ask
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import Narrative, coverage_defects
from okstra.model.calls import A, Call, Cause, Role
from okstra.model.errors import Failed
from okstra.model.questions import Question, from_writer, is_as_assumed, waits

N = TypeVar("N", bound=Narrative)


async def write(
    run: Run,
    verification: CrossVerification,
    draft_type: type[N],
    defects: Callable[[N], list[str]],
    **context: object,
) -> N:
    """Draft, put the draft's questions to the user, and draft again if an answer is not what it assumed."""
    run.progress.checkpoint("phase-6-synthesis")
    finding_ids = {finding.finding_id for finding in verification.findings}
    known = {question.id for question in run.inputs.questions if question.answer}
    answers: list[Question] = []
    while True:
        draft = await _draft(run, verification, draft_type, defects, answers, context)
        asked = ask(run, [from_writer(question, finding_ids) for question in draft.questions])
        newly_answered = [question for question in asked if question.answer and question.id not in known]
        # One rewrite for all answers costs less than one for each.
        if all(map(is_as_assumed, newly_answered)) or any(map(waits, asked)):
            return draft
        answers += newly_answered
        known |= {question.id for question in newly_answered}


async def ask_writer(run: Run, step: str, prompt: str, answer_type: type[A], defects: Callable[[A], list[str]]) -> A:
    """Get an answer from the writer, or fail. One with defects goes back once, and nobody writes in its place."""
    outcome = await run.agents.ask(writer_call(run, step, prompt, answer_type, defects))
    if outcome.answer is None:
        again = "does not ask it again" if outcome.report.cause is Cause.REFUSED else "tries it again"
        fix = f"Resuming {again}. For another writer, add: --replace {outcome.call.worker.id}=PROVIDER[:MODEL]"
        raise Failed("The writer failed, so there is no report yet. The findings and votes are kept.", fix)
    return outcome.answer


def writer_call(run: Run, step: str, prompt: str, answer_type: type[A], defects: Callable[[A], list[str]]) -> Call[A]:
    if run.roster.writer is None:
        raise Failed(f"{run.profile.name} needs a writer.", "Add report-writer to --workers, and leave out --quick.")
    return run.call(run.roster.writer, "write", prompt, answer_type, role=Role.REPORT_WRITER, step=step, check=defects)


def writer_prompt(
    run: Run, verification: CrossVerification, template: str, answers: Sequence[Question], **context: object
) -> str:
    """Render a writer's prompt over the findings. `answers` are those given since the run began."""
    return run.briefing.prompt(
        template,
        claims=[classified_claim(run.briefing, finding) for finding in verification.findings],
        unknowns=list(dict.fromkeys(text for said in verification.statements for text in said.unknowns)),
        answers=answers,
        self_checked=verification.self_checked,
        **context,
    )


async def _draft(
    run: Run,
    verification: CrossVerification,
    draft_type: type[N],
    defects: Callable[[N], list[str]],
    answers: Sequence[Question],
    context: dict[str, object],
) -> N:
    prompt = writer_prompt(run, verification, "write", answers, **context)
    items = run.inputs.brief.items if run.profile.covers_brief else []
    step = f"write-after-{answers[-1].id}" if answers else "write"
    return await ask_writer(
        run, step, prompt, draft_type, lambda draft: coverage_defects(draft, items) + defects(draft)
    )
