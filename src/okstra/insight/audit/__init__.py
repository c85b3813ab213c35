"""Checking that each record follows from what the agents really answered."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass

from okstra import __version__
from okstra.insight.audit.checks import AuditCheck, Fault, Result, faults_in, missing_approval, unsound_approvals
from okstra.insight.audit.rebuild import CodeGone, rebuild
from okstra.insight.survey import TaskScan
from okstra.model.errors import OkstraError
from okstra.model.task import RunEntry
from okstra.run.published import read_record
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_manifest
from okstra.store.tasks import read_task
from okstra.workspace.git.provenance import untracked

_MOST_FAULTS = 20


@dataclass(frozen=True)
class AuditedRun:
    task_key: str
    task_type: str
    seq: int
    result: Result
    faults: list[Fault]
    reason: str | None = None
    """Why it could not be rebuilt."""


@dataclass(frozen=True)
class Audit:
    result: Result
    runs: list[AuditedRun]


def audit(scan: TaskScan) -> Audit:
    """Audit every run of these tasks. A task that cannot be read fails the audit."""
    runs = [run for own in scan.each(lambda task: list(_audited(task))).values() for run in own]
    results = {run.result for run in runs} | ({Result.FAILED} if scan.unreadable else set())
    return Audit(next((each for each in (Result.FAILED, Result.UNCHECKED) if each in results), Result.PASSED), runs)


def _audited(task: TaskFiles) -> Iterator[AuditedRun]:
    entries = read_task(task).runs
    approvals = unsound_approvals(task)
    for entry in entries:
        files = task.run(entry.task_type, entry.seq)
        faults, reason = _examine(files, entry)
        yield _verdict(files, [*faults, *approvals.pop(files, [])], reason)
    yield from (_verdict(files, faults, None) for files, faults in approvals.items())


def _verdict(files: RunFiles, faults: list[Fault], reason: str | None) -> AuditedRun:
    sound = Result.UNCHECKED if reason else Result.PASSED if files.record.exists() else Result.NO_RECORD
    named = list(dict.fromkeys(faults))[:_MOST_FAULTS]
    return AuditedRun(files.task.key, files.task_type, files.seq, Result.FAILED if faults else sound, named, reason)


def _examine(files: RunFiles, entry: RunEntry) -> tuple[list[Fault], str | None]:
    """Find a run's faults. Also returns why it could not be rebuilt, if that is so."""
    faults: list[Fault] = []
    try:
        faults += missing_approval(files, entry)
        if not (entry.published or files.record.exists()):
            return faults, None
        record, manifest = read_record(files.record), read_manifest(files)
        faults += faults_in(files, entry, record)
        if not untracked(files.task.project, [files.manifest]):
            return faults, "Its files are tracked in git, and okstra does not act on someone else's journal."
        differences = asyncio.run(rebuild(files, manifest, record))
    except CodeGone as error:
        is_own = manifest.snapshot.commit != manifest.snapshot.base_commit
        why = " It held uncommitted work, which `okstra clean` frees once a run is over." if is_own else ""
        return faults, error.problem + why
    except OkstraError as error:
        return [*faults, Fault(AuditCheck.DAMAGED, error.problem)], None
    if differences and manifest.okstra_version != __version__:
        return faults, f"It was made by okstra {manifest.okstra_version}, and this version does not arrive at the same."
    return [*faults, *differences], None
