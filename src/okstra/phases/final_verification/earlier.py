"""A task's earlier verifications, and what a later one still owes them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from okstra.model.record import Record
from okstra.phases.final_verification.model import Acceptance, FinalVerification, Point, VerificationInputs
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs, read_manifest, read_record
from okstra.store.tasks import published_runs


class Verified(NamedTuple):
    files: RunFiles
    record: Record
    result: FinalVerification


def _latest_first(task: TaskFiles) -> Iterator[Verified]:
    for files in published_runs(task, "final-verification"):
        record = read_record(files.record)
        if result := record.deliverable(FinalVerification):
            yield Verified(files, record, result)


def latest_of_the_whole(task: TaskFiles) -> Verified | None:
    return next((each for each in _latest_first(task) if each.result.stage is None), None)


def findings_that_blocked(task: TaskFiles, commit: str) -> list[str]:
    """Asking again until nobody notices must not get the same code accepted."""
    return _findings_among(point for result in _of_commit(task, commit) for point in result.blockers)


def findings_that_were_conditions(task: TaskFiles, commit: str) -> list[str]:
    return _findings_among(point for result in _of_commit(task, commit) for point in result.conditions)


def _of_commit(task: TaskFiles, commit: str) -> Iterator[FinalVerification]:
    return (each.result for each in _latest_first(task) if each.result.commit == commit)


def _findings_among(points: Iterable[Point]) -> list[str]:
    return list(dict.fromkeys(point.text for point in points if point.finding_id))


def with_dropped_checks(task: TaskFiles, given: VerificationInputs) -> VerificationInputs:
    """A fix cycle cannot pass by planning away the checks of the verification that failed."""
    latest = latest_of_the_whole(task)
    if latest is None or latest.result.verdict is Acceptance.ACCEPTED:
        return given
    earlier = read_inputs(task, read_manifest(latest.files)).phase_inputs(VerificationInputs)
    commands, paths = {each.command for each in given.validations}, {each.path for each in given.scripts}
    # A new plan may use a name again for another command, and only the old one is excused.
    validations = [each.but(name=each.command) for each in earlier.validations if each.command not in commands]
    scripts = [each for each in earlier.scripts if each.path not in paths]
    proofs = [each for each in earlier.proofs if each.script not in (own.script for own in given.proofs)]
    return given.but(
        validations=[*given.validations, *validations],
        scripts=[*given.scripts, *scripts],
        proofs=[*given.proofs, *proofs],
        dropped=[*(each.name for each in validations), *(each.path for each in scripts), *(p.title for p in proofs)],
    )
