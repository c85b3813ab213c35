"""The prompts, outputs and answers that a run keeps for people to read must be those of its journal."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from okstra.agents.journal import Journal
from okstra.agents.results import result_text
from okstra.model.audit import Check, Fault
from okstra.model.calls import Outcome
from okstra.store.files import file_digest
from okstra.store.layout import RunFiles
from okstra.workspace.watchdog.copy import REDACTED


def altered_files(files: RunFiles, outcomes: Sequence[Outcome[Any]]) -> Iterator[Fault]:
    """`files` owns the journal. A file that was deleted, to save room, is no fault."""
    histories = Journal(files).histories
    attempts = sorted(
        ((digest, attempt) for digest, history in histories.items() for attempt in history.attempts),
        key=lambda each: each[1].begun.started_at,
    )
    # A worker's step has one prompt file and one result file, and they are those of its latest call.
    latest = {f"{attempt.begun.worker.id}-{attempt.begun.step}": (digest, attempt) for digest, attempt in attempts}
    for outcome in outcomes:
        name = f"{outcome.call.worker.id}-{outcome.call.step}"
        digest, attempt = latest.get(name, (None, None))
        if attempt and digest == outcome.report.digest:
            overflowed = bool(attempt.ended and attempt.ended.reply.overflowed)
            yield from _altered_texts(files, name, outcome, whole=not overflowed)
    for _, attempt in attempts:
        log = files.file("logs", attempt.begun.name, ".log")
        if attempt.ended and attempt.ended.log_digest and file_digest(log) not in (None, attempt.ended.log_digest):
            yield Fault(Check.ANSWER, f"{_name(log)} has changed since the agent printed it.")


def _altered_texts(files: RunFiles, name: str, outcome: Outcome[Any], *, whole: bool) -> Iterator[Fault]:
    """Of a flood of output, the journal does not keep the `whole` answer as it was worded."""
    prompt, result = files.file("prompts", name, ".md"), files.file("worker-results", name, ".md")
    if prompt.is_file() and not _same(prompt, outcome.call.prompt):
        yield Fault(Check.PROMPT, f"{_name(prompt)} is not the prompt that the run's inputs lead to.")
    if whole and outcome.answer and result.is_file() and not _same(result, result_text(outcome.call, outcome.answer)):
        yield Fault(Check.ANSWER, f"{_name(result)} and the journal do not hold the same answer.")


def _same(path: Path, text: str) -> bool:
    """But for the keys that were taken out of the file."""
    wanted = text.encode(errors="replace")
    first, *rest = path.read_bytes().split(REDACTED.encode())
    if not rest:
        return first == wanted
    position = len(first)
    for piece in rest:
        if (found := wanted.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return wanted.startswith(first) and wanted.endswith(rest[-1])


def _name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"
