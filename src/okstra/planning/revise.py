"""`okstra revise`: withdraw the approval, and plan again."""

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.model.questions import Channel, Disposition, UserReply
from okstra.planning.approval import current_plan, withdraw
from okstra.planning.progress import stage_states
from okstra.planning.records import PLANNING
from okstra.planning.rules.questions import pending, revision
from okstra.run.answers import answer
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.session import Session
from okstra.run.start import admit, start
from okstra.store.catalog import find_task, short_name
from okstra.store.layout import TaskFiles
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger
from okstra.workspace.stages.branches import Branches


async def revise(request: RunRequest, text: str, session: Session) -> RunResult:
    """Plan again with the change that `text` asks for or, without one, with the answers given since the last plan."""
    task = find_task(project_at(request.root), request.task_key)
    current_plan(task)
    if not text.strip() and not pending(QuestionLedger(task).all()):
        raise Refused("There is nothing to change the plan for.", f'Say what: okstra revise {short_name(task)} "…"')
    request = replace(request, task_key=task.key, task_type=PLANNING, options=_on_merged_work(task, request.options))
    _check_it_can_start(request)
    withdraw(task, Channel.COMMAND)
    if text.strip():
        _record(task, text)
    return await start(request, session)


def _on_merged_work(task: TaskFiles, options: RunOptions) -> RunOptions:
    """Base the run on the task's branch if it has merged work, since new stages will start from there."""
    if options.base_ref or options.uncommitted or not stage_states(task):
        return options
    branches = Branches(task)
    branch = branches.task_branch()
    if branch is None or branch.tip == branch.base or branches.repository.contains("HEAD", branch.tip):
        return options
    return replace(options, base_ref=branch.tip)


def _check_it_can_start(request: RunRequest) -> None:
    """Refuse now if the run could not start, so that it does not cost the user their approval."""
    if admit(request, dry_run=True).roster.writer is None:
        raise Refused("A plan needs a writer.", "Add report-writer to --workers, and leave out --quick.")


def _record(task: TaskFiles, text: str) -> None:
    """Store the change as an answer, which blocks approval until a plan takes it in. A repeat adds no second one."""
    ledger = QuestionLedger(task)
    known = ledger.all()
    if all(question.answer and question.answer.text != text for question in pending(known)):
        [question] = ledger.enter([revision(len(known))])
        answer(task, [UserReply(id=question.id, text=text, disposition=Disposition.REQUEST_REVISION)], Channel.COMMAND)
