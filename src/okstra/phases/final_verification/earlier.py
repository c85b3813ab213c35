"""A task's earlier verifications, and what a later one still owes them."""

from typing import NamedTuple

from okstra.model.record import Record
from okstra.phases.final_verification.model import Acceptance, FinalVerification, VerificationInputs
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.runs import read_inputs, read_manifest, read_record
from okstra.store.tasks import published_runs


class Verified(NamedTuple):
    files: RunFiles
    record: Record
    result: FinalVerification


def latest_of_the_whole(task: TaskFiles) -> Verified | None:
    for files in published_runs(task, "final-verification"):
        record = read_record(files.record)
        verified = record.deliverable(FinalVerification)
        if verified and verified.stage is None:
            return Verified(files, record, verified)
    return None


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
