"""Which stages of an approved plan are done, and merging them into the task's branch."""

from collections.abc import Sequence

from okstra.crosscheck.context import put
from okstra.delivery.records import Implementation
from okstra.model.base import replace
from okstra.model.errors import Refused, Unanswered
from okstra.model.questions import Disposition, Option, Question, QuestionState, User
from okstra.planning.approval import approved_plan, current_plan
from okstra.planning.plan import PlanBody
from okstra.planning.progress import finished_stages
from okstra.planning.records import PLANNING
from okstra.planning.rules.stages import in_order, stage_keys
from okstra.run.published import published_runs, read_record
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.runs import read_manifest
from okstra.text import counted, first_few
from okstra.workspace.stages import require_stage
from okstra.workspace.stages.branches import Branch, Branches, branch_called
from okstra.workspace.stages.integration import Integration, by_stage, integrate
from okstra.workspace.stages.merging import Merger
from okstra.workspace.worktrees.registry import place_for, worktrees_folder

_KIND, _MERGE, _LEAVE = "missing-stage", "merge", "leave"


def integrate_stages(task: TaskFiles, user: User | None) -> Integration:
    """Merge the settled stages into the task's branch. The caller holds the task's lock."""
    plan = approved_plan(task).plan
    finished = finished_stages(task, plan)
    if not finished:
        raise Refused(
            f"No stage of {short_name(task)} is settled yet.", f"Implement one: okstra next {short_name(task)}"
        )
    Branches(task).restore_task_branch()
    ordered = [stage.number for stage in in_order(plan.stages) if stage.number in finished]
    ask_about_missing_stages(task, ordered, user)
    earlier = [Branch(work.branch, work.base_commit, work.commit) for work in _all_work(task) if work.tag]
    return integrate(task, ordered, base_branch=base_branch(task), earlier=earlier)


def latest_work(task: TaskFiles, plan: PlanBody) -> dict[int, Implementation]:
    """The latest result of each of this plan's stages that has one."""
    keys, found = set(stage_keys(plan.stages).values()), dict[int, Implementation]()
    for work in _all_work(task):
        if work.key in keys:
            found.setdefault(work.stage, work)
    return dict(sorted(found.items()))


def ask_about_missing_stages(task: TaskFiles, needed: Sequence[int], user: User | None) -> None:
    """Return once the `needed` stages, and those beneath them, can be merged without going against the user."""
    branches = Branches(task)
    if (whole := branches.task_branch()) is None:
        return
    merger, ledger = Merger(branches, whole), QuestionLedger(task)
    parts = _with_those_beneath(branches, needed)
    missing = by_stage(parts, merger.missing)
    due = [_question(number, commits, whole, merger.departures(parts[number])) for number, commits in missing.items()]
    standing = [each if each.answer else put(ledger, each, user) for each in ledger.enter(due)]
    waiting = [each.id for each in standing if each.answer is None]
    ledger.change(lambda known: [_closed(each) for each in known if _is_outdated(each, parts, waiting)])
    if waiting:
        numbers = ", ".join(str(each.stages[0]) for each in standing if each.id in waiting)
        problem = f"Git cannot tell what became of stage {numbers} on {whole.name}, so okstra waits for your answer."
        raise Unanswered(problem, task.key, f"okstra answer {short_name(task)}")
    for question, commits in zip(standing, missing.values(), strict=True):
        if question.answer and question.answer.option == _LEAVE:
            branches.note_left_off(commits, whole)


def base_branch(task: TaskFiles) -> str | None:
    """The branch that the user was on, or named, when they planned. A fix cycle's plan was made on the task's own."""
    branches = Branches(task)
    own = branches.require_task_branch().name
    for manifest in map(read_manifest, published_runs(task, PLANNING)):
        named = manifest.options.base_ref
        branch = manifest.snapshot.branch or (branch_called(branches.repository, named) if named else None)
        if branch not in (None, own):
            return branch
    return None


def remarks(integration: Integration) -> list[str]:
    """What the user should know of an integration, a sentence each."""
    moved = f"The base branch has moved on by {counted(integration.base_moved, 'commit')}, which this branch lacks."
    return [
        *(f"Your own commit is included: {commit}" for commit in integration.adopted),
        *(
            f"The branch no longer has all that was settled by stage {number}: it differs in {first_few(files)}."
            for number, files in integration.altered.items()
        ),
        *(
            f"You decided not to merge stage {number} again, so the branch may lack its work."
            for number in integration.left_off
        ),
        *([moved] if integration.base_moved else []),
        *(
            f"The worktree of stage {number} was kept, at {_folder(integration.task, number)}: {why}."
            for number, why in integration.unreleased.items()
        ),
    ]


def _all_work(task: TaskFiles) -> list[Implementation]:
    """The results of every implementation run, of whichever plan, the latest first."""
    results = (
        read_record(files.record).deliverable(Implementation) for files in published_runs(task, "implementation")
    )
    return [work for work in results if work]


def _with_those_beneath(branches: Branches, needed: Sequence[int]) -> dict[int, Branch]:
    """The branches of the needed stages and of all that they depend on, in dependency order."""
    plan, wanted = current_plan(branches.task).plan, set(needed)
    ordered, finished = in_order(plan.stages), finished_stages(branches.task, plan)
    for stage in reversed(ordered):
        if stage.number in wanted:
            wanted.update(stage.depends_on)
    return {each.number: require_stage(branches, each.number) for each in ordered if each.number in wanted & finished}


def _question(number: int, commits: Sequence[str], whole: Branch, files: Sequence[str]) -> Question:
    return Question(
        key=":".join([_KIND, whole.tip, *commits]),
        kind=_KIND,
        statement=f"Stage {number} was merged into {whole.name}, and is no longer there as it was. Merge it again?",
        detail=f"You may have taken it off, or written it afresh. The branch differs from it in {first_few(files)}.",
        options=[
            Option(
                id=_MERGE,
                label="Merge the stage again",
                effect="Its changes come back. If they conflict with yours, nothing is merged.",
                disposition=Disposition.SELECT,
            ),
            Option(
                id=_LEAVE,
                label="Leave the branch as it is",
                effect="Your version stands, and is what gets verified. Only the stage's new commits are merged.",
                disposition=Disposition.SELECT,
            ),
        ],
        needs_option=True,
        origin="implementation",
        stages=[number],
        blocks_approval=False,
    )


def _is_outdated(question: Question, parts: dict[int, Branch], waiting: Sequence[str]) -> bool:
    """Whether the question has its answer, or is about a state of the branch that has passed."""
    is_current = question.state in (QuestionState.OPEN, QuestionState.ANSWERED)
    return question.kind == _KIND and is_current and question.stages[0] in parts and question.id not in waiting


def _closed(question: Question) -> Question:
    return replace(question, state=QuestionState.RESOLVED if question.answer else QuestionState.OBSOLETE)


def _folder(task: TaskFiles, stage: int) -> str:
    """Where a stage's worktree lies; not as an absolute path, since remarks go into prompts."""
    return f"$OKSTRA_HOME/{place_for(task, f'-stage-{stage}').relative_to(worktrees_folder().parent)}"
