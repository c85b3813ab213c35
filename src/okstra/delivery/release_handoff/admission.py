"""Whether a task may be handed off, what the hand-off is frozen with, and what it publishes."""

import shutil

from okstra.delivery.final_verification.admission import latest_of_the_whole
from okstra.delivery.final_verification.rules import Acceptance, FinalVerification, accepts, conditions_question
from okstra.delivery.integration import base_branch
from okstra.delivery.release_handoff.pr_text import pr_text
from okstra.model.base import Model
from okstra.model.diff import FileChange
from okstra.model.errors import Refused
from okstra.model.manifest import Caveat
from okstra.model.words import RunOutcome, Word
from okstra.planning.approval import approved_plan
from okstra.planning.progress import finished_stages
from okstra.report.record import Record
from okstra.run.phase import NewRun
from okstra.store.catalog import short_name
from okstra.store.files import read_text
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.tasks import read_task
from okstra.text import one_line
from okstra.workspace.forges import Forge, forge_for
from okstra.workspace.git.provenance import refuse_tracked_run
from okstra.workspace.git.remotes import default_base, push_remote
from okstra.workspace.stages.branches import Branches
from okstra.workspace.stages.merging import Merger

PR_OPENED = "pr-opened"


class HandoffAction(Word):
    PULL_REQUEST = "pr"
    PUSH = "push"
    NEITHER = "neither"


class Offer(Model):
    """What the user is offered to push, and where to."""

    branch: str
    commit: str
    base_branch: str
    remote: str | None
    program: str = "gh"
    """What would open the pull request: `gh` or `glab`."""
    has_gh: bool
    """Whether that program is installed."""
    repository: str | None = None
    """Where a pull request would be opened, as `host/owner/name`."""
    summary: str
    title: str
    pr_text: str
    question_key: str
    caveats: list[Caveat] = []
    """What weakened the verification, and so weakens this."""
    files: list[FileChange] = []
    """The change, as the verification's record keeps it."""


class Delivery(Model):
    pushed: bool = False
    pull_request: str | None = None
    """Its address."""


class ReleaseHandoff(Offer, Delivery):
    choice: HandoffAction | None
    """None while the user has not picked."""


def offer(new_run: NewRun) -> Offer:
    task, (verified, record) = new_run.task, accepted_verification(new_run.task)
    approved, repository = approved_plan(task), Branches(task).repository
    path, stages = new_run.settings.pr_template_path, approved.plan.stages
    title = one_line(verified.title or (stages[0].title if len(stages) == 1 else new_run.brief.title), 120)
    template = read_text(task.project.root / path, "the PR template") if path else ""
    summary = record.human_summary or title
    forge = _forge(task)
    program = forge.program.name if forge else "gh"
    return Offer(
        branch=verified.branch,
        commit=verified.commit,
        base_branch=base_branch(task) or default_base(repository).removeprefix("origin/"),
        remote=push_remote(repository, verified.branch),
        repository=str(forge.address) if forge else None,
        program=program,
        has_gh=shutil.which(program) is not None,
        summary=summary,
        title=title,
        pr_text=pr_text(
            template, title, summary, brief=new_run.brief, plan=approved.plan, verified=verified, caveats=record.caveats
        ),
        question_key=_question_key(task, verified.commit),
        caveats=record.caveats,
        files=verified.files,
    )


def accepted_verification(task: TaskFiles) -> tuple[FinalVerification, Record]:
    """The latest verification of the whole task, and its record. Refuses unless it accepts the work as it is now."""
    verify = f"okstra run --task-key {short_name(task)} --task-type final-verification"
    latest = latest_of_the_whole(task)
    if latest is None:
        raise Refused(
            f"The whole of {short_name(task)} has not been verified.", f"Once its stages are settled: {verify}"
        )
    files, record, verified = latest
    refuse_tracked_run(files)
    _refuse_unless_accepted(task, verified)
    _refuse_if_outdated(task, verified)
    if changed := _changed_since(task, verified):
        raise Refused(f"{changed} has changed since it was verified.", f"Verify it again: {verify}")
    return verified, record


def _forge(task: TaskFiles) -> Forge | None:
    try:
        return forge_for(task.project.root)
    except Refused:
        return None


def _changed_since(task: TaskFiles, verified: FinalVerification) -> str | None:
    """The branch that has moved since: the task's, or that of a stage with a commit that would be left behind."""
    branches = Branches(task)
    whole = branches.require_task_branch()
    if whole.tip != verified.commit:
        return verified.branch
    stages = filter(None, (branches.stage(stage.number) for stage in approved_plan(task).plan.stages))
    return next((each.name for each in stages if Merger(branches, whole).lacks(each)), None)


def _refuse_unless_accepted(task: TaskFiles, verified: FinalVerification) -> None:
    if verified.verdict is Acceptance.BLOCKED:
        raise Refused("The latest verification is blocked.", f"Go on with: okstra next {short_name(task)}")
    key = conditions_question(verified).key
    if verified.conditions and not any(each.key == key and accepts(each) for each in QuestionLedger(task).all()):
        raise Refused("You have not accepted the verification's conditions.", f"See: okstra answer {short_name(task)}")


def _refuse_if_outdated(task: TaskFiles, verified: FinalVerification) -> None:
    plan, fix = approved_plan(task).plan, f"Go on with: okstra next {short_name(task)}"
    if plan.digest != verified.plan_digest:
        raise Refused("The plan has changed since the work was verified.", fix)
    if reopened := sorted({stage.number for stage in plan.stages} - finished_stages(task, plan)):
        raise Refused(f"Stage {reopened[0]} has failed a verification of its own since.", fix)


def _question_key(task: TaskFiles, commit: str) -> str:
    """A key that is new after each hand-off that failed or opened no pull request, so that the user is asked again."""
    ended = (RunOutcome.COMPLETED, RunOutcome.FAILED)
    runs = [run for run in read_task(task).runs if run.task_type == "release-handoff" and run.outcome in ended]
    return f"hand-off:{commit}:{sum(run.verdict != PR_OPENED for run in runs)}"
