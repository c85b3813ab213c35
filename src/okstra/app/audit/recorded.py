"""What must hold of a record, whether or not it can be rebuilt."""

from collections import defaultdict
from collections.abc import Iterator

from okstra.app.audit.plans import extra_rewrites
from okstra.model.audit import Check, Fault
from okstra.model.record import Record
from okstra.model.task import RunEntry
from okstra.rules.invariants import breaches
from okstra.store.layout import RunFiles
from okstra.store.questions import QuestionLedger


def faults_in(files: RunFiles, entry: RunEntry, record: Record) -> Iterator[Fault]:
    yield from (Fault(Check.INVARIANT, text) for text in breaches(record))
    yield from _unequal_prompts(record)
    yield from extra_rewrites(record)
    if entry.published and entry.ended_at != record.header.created_at:
        yield Fault(Check.RECORD, "The record's date is not the one that its task noted.")
    ever = QuestionLedger(files.task).history()
    for question in record.clarification_items:
        if question not in ever:
            yield Fault(Check.RECORD, f"{question.id} never stood in the task's questions as the record has it.")


def _unequal_prompts(record: Record) -> Iterator[Fault]:
    steps: dict[str, dict[str, str]] = defaultdict(dict)
    for call in record.execution_status:
        if call.call == "analyse" and call.attempts and not call.superseded:
            steps[call.step][call.worker] = call.prompt_digest
    for step, digests in steps.items():
        if len(set(digests.values())) > 1:
            yield Fault(Check.PROMPT, f"The analysers ({', '.join(digests)}) did not get the same prompt for {step}.")
