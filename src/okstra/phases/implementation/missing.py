"""Asking the user about stages that were merged into the task's branch, and that git no longer finds there."""

from collections.abc import Sequence

from okstra.lead.ask import put
from okstra.model.errors import Unanswered
from okstra.model.questions import Disposition, Option, Question, QuestionState, User
from okstra.phases.implementation.progress import finished_stages
from okstra.phases.implementation_planning.approval import current_plan
from okstra.rules.plan.stages import in_order
from okstra.rules.text import first_few
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.workspace.branches import Branch, Branches
from okstra.workspace.integration import by_stage
from okstra.workspace.merging import Merger
from okstra.workspace.stages import require_stage

_KIND, _MERGE, _LEAVE = "missing-stage", "merge", "leave"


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
    ledger.change(lambda known: [_closed(each) for each in known if _is_spent(each, parts, waiting)])
    if waiting:
        numbers = ", ".join(str(each.stages[0]) for each in standing if each.id in waiting)
        problem = f"Git cannot tell what became of stage {numbers} on {whole.name}, so okstra waits for your answer."
        raise Unanswered(problem, task.key, f"okstra answer {short_name(task)}")
    for question, commits in zip(standing, missing.values(), strict=True):
        if question.answer and question.answer.option == _LEAVE:
            branches.note_left_off(commits, whole)


def _with_those_beneath(branches: Branches, needed: Sequence[int]) -> dict[int, Branch]:
    """In dependency order."""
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


def _is_spent(question: Question, parts: dict[int, Branch], waiting: Sequence[str]) -> bool:
    """It has its answer, or is about a state of the branch that has passed."""
    is_current = question.state in (QuestionState.OPEN, QuestionState.ANSWERED)
    return question.kind == _KIND and is_current and question.stages[0] in parts and question.id not in waiting


def _closed(question: Question) -> Question:
    return question.but(state=QuestionState.RESOLVED if question.answer else QuestionState.OBSOLETE)
