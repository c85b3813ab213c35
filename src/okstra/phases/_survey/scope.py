"""A survey reads widely and costs accordingly, so the user confirms its scope first, for exactly this brief."""

from okstra.lead.phase import Intake
from okstra.model.errors import Refused
from okstra.model.phase import Profile
from okstra.phases._survey.model import Confirmation
from okstra.rules.brief.confirmations import confirms_scope
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_inputs, read_manifest
from okstra.store.tasks import read_task
from okstra.workspace.provenance import untracked


def confirm_scope(intake: Intake, profile: Profile) -> Confirmation:
    brief = intake.brief
    asked = Confirmation(brief_sha256=brief.sha256, paths=intake.options.paths, via="prompt")
    if confirms_scope(brief):
        return asked.but(via="brief")
    if intake.yes:
        return asked.but(via="flag")
    earlier = _last_confirmation(intake.task, profile.name)
    if earlier and earlier.but(via=asked.via) == asked:
        return earlier
    if intake.user and intake.user.confirm(_in_words(intake, profile)):
        return asked
    raise Refused(
        _why_not(earlier, asked, profile.name),
        "Add --yes, or put “Scope confirmed” under the brief's Reporter Confirmations.",
    )


def _last_confirmation(task: TaskFiles, task_type: str) -> Confirmation | None:
    runs = read_task(task).runs if task.manifest.exists() else []
    files = next((task.run(task_type, run.seq) for run in reversed(runs) if run.task_type == task_type), None)
    if files is None or not untracked(task.project, [files.manifest]):
        return None
    return read_inputs(task, read_manifest(files)).phase_inputs(Confirmation)


def _in_words(intake: Intake, profile: Profile) -> str:
    paths = ", ".join(intake.options.paths) or "the whole repository"
    return f"This run will {profile.purpose}.\nSubject: {intake.brief.title}\nThe agents read: {paths}"


def _why_not(earlier: Confirmation | None, asked: Confirmation, task_type: str) -> str:
    if earlier is None:
        return f"The scope of this {task_type} has not been confirmed."
    changed = "The brief has" if earlier.brief_sha256 != asked.brief_sha256 else "The paths have"
    return f"{changed} changed since the scope was confirmed."
