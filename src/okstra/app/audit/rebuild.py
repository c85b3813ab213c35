"""Conducting a run again over its journal, and holding what comes out against what was stored."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from okstra.agents.dispatcher import Replay
from okstra.app.audit.raw import altered_files
from okstra.lead.finalize import record_of
from okstra.lead.replay import Retraced, replayed
from okstra.lead.translate import translate
from okstra.model.audit import Check, Fault
from okstra.model.errors import Damaged, Failed, Paused, Refused
from okstra.model.events import Checkpoint, LoggedEvent
from okstra.model.manifest import RunManifest, TeamState
from okstra.model.record import Record
from okstra.phases import load_phase
from okstra.rules.differences import differences
from okstra.store.files import read_model
from okstra.store.layout import RunFiles
from okstra.store.ledger import Ledger


class CodeGone(Refused):
    """The commit that a run worked on cannot be read any more."""


async def rebuild(files: RunFiles, manifest: RunManifest, record: Record) -> list[Fault]:
    first, progress = files.task.run(files.task_type, manifest.first_seq), Retraced()
    agents = Replay(first, until=record.header.created_at, reported=record.execution_status)
    try:
        rebuilt = await _conducted(files, manifest, record, agents, progress)
    except (Failed, Paused) as error:
        stopped = Fault(Check.RECORD, f"The raw answers lead to no record at all. {error.problem}")
        return [*altered_files(first, agents.outcomes()), *(list(_unanswered(agents)) or [stopped])]
    found = differences(_comparable(files.record.read_bytes(), files), _comparable(rebuilt.model_dump_json(), files))
    return [
        *altered_files(first, agents.outcomes()),
        *_missing_checkpoints(files, record, progress.passed),
        # After a call that was never made, nearly everything differs.
        *(list(_unanswered(agents)) or [Fault(Check.RECORD, text) for text in found]),
    ]


async def _conducted(
    files: RunFiles, manifest: RunManifest, record: Record, agents: Replay, progress: Retraced
) -> Record:
    phase = load_phase(manifest.task_type)
    try:
        async with replayed(phase, files, manifest, record, agents, progress) as run:
            conclusion = await phase.conduct(run)
            await translate(run, phase, conclusion)
            return record_of(run, conclusion)
    except Damaged:
        raise
    except Refused as error:
        raise CodeGone(error.problem) from error


def _unanswered(agents: Replay) -> Iterator[Fault]:
    """Only the first: the later ones follow from it."""
    for call in agents.unknown()[:1]:
        yield Fault(
            Check.ANSWER,
            f"The journal has no readable answer of {call.worker.id} to the {call.step} call that the earlier answers "
            "lead to. An answer or an input was edited or removed.",
        )


def _comparable(text: str | bytes, files: RunFiles) -> Any:
    """Without what depends on the moment: the date, the sitting that made a call, and the task's shortest name."""
    record = json.loads(text)
    del record["header"]["createdAt"]
    verdict = record["finalVerdict"]
    verdict["nextStep"] = verdict["nextStep"].replace(files.task.key, files.task.id)
    for call in record.get("executionStatus", []):
        call.pop("reused", None)
    return record


def _missing_checkpoints(files: RunFiles, record: Record, passed: Iterable[Checkpoint]) -> Iterator[Fault]:
    events = (entry.event for entry in Ledger(files.events, LoggedEvent))
    logged = [_name(event) for event in events if isinstance(event, Checkpoint)]
    known = {*logged, *(name.partition(" ")[0] for name in logged)}
    collected = (f"phase-5-collect worker={call.worker}" for call in record.execution_status if not call.superseded)
    for name in ("phase-1-intake", *map(_name, passed), *collected, "phase-7-persist", *_closing(files)):
        if name not in known:
            yield Fault(Check.CHECKPOINT, f"The event log lacks the checkpoint `{name}`.")


def _name(checkpoint: Checkpoint) -> str:
    """With its first word, which says whose or which round's it is."""
    return " ".join([checkpoint.id, *checkpoint.words.split()[:1]])


def _closing(files: RunFiles) -> tuple[str, ...]:
    """A run may be stopped after it has written its record, and then never passes these."""
    with suppress(Damaged):
        if read_model(files.state("team-state"), TeamState).complete:
            return ("phase-7-teardown", "complete")
    return ()
