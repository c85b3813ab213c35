"""`okstra convergence`: the reducer, driven through files. Each step checks all it reads before it writes."""

import json
from enum import StrEnum
from itertools import combinations
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from okstra.crosscheck import convergence
from okstra.crosscheck.convergence.records import (
    Converged,
    GapResults,
    Groups,
    Participant,
    RoundPlan,
    RoundResults,
    Ungrouped,
    UngroupedFinding,
    WorkState,
)
from okstra.crosscheck.convergence.replay import replay_faults, round_zero
from okstra.crosscheck.evidence import Evidence, EvidenceStatus
from okstra.crosscheck.findings import Source
from okstra.crosscheck.matching import match
from okstra.crosscheck.rules import as_group, numbered
from okstra.model.base import Model, faults, replace
from okstra.model.errors import Damaged, Refused
from okstra.store.files import read_text, write_file, write_model
from okstra.text import digest, repeated

M = TypeVar("M", bound=Model)
State = TypeVar("State", WorkState, Converged)

_NAMES: dict[type[Model], str] = {
    Groups: "the groups file",
    WorkState: "the work state",
    RoundPlan: "the plan",
    RoundResults: "the results file",
    GapResults: "the results file",
    Converged: "the final state",
    Ungrouped: "the findings file",
}
_RESTART = "To archive it and start again, run `okstra convergence seed` with --restart-from-round0."


class Seeding(StrEnum):
    """What `seed` did."""

    CREATE_WORK = "create-work"
    RESUME_WORK = "resume-work"
    REUSE_FINAL = "reuse-final"
    RESTART_ROUND0 = "restart-round0"


def seed(groups: Path, work: Path, final: Path | None, migrations: Path | None, *, restart: bool) -> Seeding:
    """Write the state of round 0, unless a sound state of the same groups is there already."""
    _refuse_one_file_twice(groups, work, *filter(None, [final]))
    fresh = convergence.seed(_read_groups(groups))
    finals = [final] if final and final.exists() else []
    archive = migrations or work.parent / "migrations"
    if not restart and finals and _is_reusable(finals[0], fresh):
        return Seeding.REUSE_FINAL
    if not restart and work.exists():
        _refuse_other_groups(_read_state(work, WorkState), fresh, work)
        _archive(finals, archive)  # one that is left here is damaged
        return Seeding.RESUME_WORK
    old = [*finals, work] if work.exists() else finals
    _archive(old, archive)
    write_model(work, fresh)
    return Seeding.RESTART_ROUND0 if old else Seeding.CREATE_WORK


def plan_round(work: Path, plan: Path) -> RoundPlan:
    _refuse_one_file_twice(work, plan)
    due = convergence.plan_round(_read_state(work, WorkState))
    write_model(plan, due)
    return due


def apply_round(work: Path, plan: Path, results: Path) -> WorkState:
    state = convergence.apply_round(_read_state(work, WorkState), _read(plan, RoundPlan), _read(results, RoundResults))
    write_model(work, state)
    return state


def apply_critic_gaps(work: Path, results: Path) -> WorkState:
    state = convergence.apply_critic_gaps(_read_state(work, WorkState), _read(results, GapResults))
    write_model(work, state)
    return state


def finalize(work: Path, output: Path) -> Converged:
    _refuse_one_file_twice(work, output)
    converged = convergence.finalize(_read_state(work, WorkState))
    write_model(output, converged)
    return converged


def validate(state: Path, *, final: bool) -> list[str]:
    """List what is wrong with a state; nothing if it is sound."""
    try:
        return replay_faults(_read(state, Converged) if final else _read(state, WorkState))
    except Damaged as damage:
        return [damage.problem]


def group(findings: Path, output: Path) -> Groups:
    """Group a file of findings with the local matcher, and write the groups file."""
    _refuse_one_file_twice(findings, output)
    sources = [_source(finding) for finding in _read(findings, Ungrouped).findings]
    for ref in repeated(source.ref for source in sources):
        raise Refused(f"{findings} holds the finding {ref} twice.", "Give each finding of a worker an id of its own.")
    roster = {worker: place for place, worker in enumerate(dict.fromkeys(source.worker for source in sources))}
    merged = [sorted(members, key=lambda source: roster[source.worker]) for members in match(sources)]
    groups = Groups(
        workers=[Participant(worker_id=worker) for worker in roster],
        groups=[replace(as_group(name, each), challenge=True) for name, each in numbered(merged).items()],
    )
    write_model(output, groups)
    return groups


def _source(finding: UngroupedFinding) -> Source:
    places = [Evidence(path=finding.path, line=finding.line, status=EvidenceStatus.UNQUOTED)] if finding.path else []
    return Source(
        worker=finding.worker,
        item_id=finding.id,
        title=finding.title,
        detail=finding.detail,
        tickets=finding.tickets,
        evidence=places,
    )


def _read(path: Path, kind: type[M], fix: str = "Correct it, and run the command again.") -> M:
    """Read a JSON file, taking null as absent: many languages write it for an empty list or a missing value."""
    text = read_text(path, _NAMES[kind])
    try:
        value = json.loads(text, object_pairs_hook=lambda pairs: {key: held for key, held in pairs if held is not None})
        return kind.model_validate(value)
    except ValidationError as error:
        raise _damaged(path, kind, faults(error)[0], fix) from error
    except (ValueError, RecursionError) as error:
        raise _damaged(path, kind, f"it is not JSON ({error})", fix) from error


def _damaged(path: Path, kind: type[Model], fault: str, fix: str) -> Damaged:
    return Damaged(f"Cannot use {_NAMES[kind]}, {path}: {fault.removesuffix('.')}.", fix)


def _read_state(path: Path, kind: type[State]) -> State:
    state = _read(path, kind, _RESTART)
    for fault in replay_faults(state):
        raise _damaged(path, kind, fault, _RESTART)
    return state


def _read_groups(path: Path) -> Groups:
    """Read the groups, and check that each source is on the roster.

    A misspelt source would be asked to vote on its own finding.
    """
    groups = _read(path, Groups)
    roster = {worker.worker_id for worker in groups.workers}
    for each in groups.groups:
        if not each.raised_by:
            raise _damaged(path, Groups, f"{each.finding_id} has no source", "Give it an originWorker.")
        for stranger in sorted(each.raised_by - roster):
            fault = f"{each.finding_id} names {stranger} as a source, who is not in workers"
            raise _damaged(path, Groups, fault, "Correct the name, or add that worker.")
    return groups


def _is_reusable(final: Path, fresh: WorkState) -> bool:
    try:
        state = _read_state(final, Converged)
    except Damaged:
        return False
    _refuse_other_groups(state, fresh, final)
    return True


def _refuse_other_groups(state: WorkState | Converged, fresh: WorkState, path: Path) -> None:
    if round_zero(state) != fresh:
        raise Refused(f"{path} was seeded from other groups, workers or settings.", _RESTART)


def _archive(paths: list[Path], folder: Path) -> None:
    """Move files into the folder, under names made from their content. Nothing goes until all are copied."""
    for path in paths:
        try:
            content = path.read_bytes()
        except OSError as error:
            raise Refused(f"Cannot archive {path}: {error.strerror}.", "Move it away yourself.") from error
        write_file(folder / f"{path.stem}-{digest(content)[:12]}{path.suffix}", content)
    for path in paths:
        path.unlink()


def _refuse_one_file_twice(*paths: Path) -> None:
    for first, second in combinations(paths, 2):
        if first.resolve() == second.resolve():
            raise Refused(f"{second} is named twice, and would be overwritten.", "Give each option a file of its own.")
