"""`okstra revise`: withdraw the approval, and have the plan changed."""

from collections.abc import Sequence

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.model.questions import Channel, Disposition, Question, UserReply
from okstra.planning.approval import Published, current_plan, withdraw
from okstra.planning.inputs import PlanInputs, can_edit
from okstra.planning.plan import PlanDraft
from okstra.planning.progress import stage_states
from okstra.planning.records import PLANNING, Plan, PlanItem
from okstra.planning.rules.checks import Givens, defects
from okstra.planning.rules.edits import settable, setting, with_edits
from okstra.planning.rules.questions import DIRECT_EDIT, direct_edit, pending, revision
from okstra.run.answers import answer
from okstra.run.phase import NewRun
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.session import Session
from okstra.run.start import admit, start
from okstra.store.catalog import find_task, short_name
from okstra.store.layout import TaskFiles
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger
from okstra.text import first_few
from okstra.workspace.commands import syntax_error
from okstra.workspace.stages.branches import Branches


async def revise(request: RunRequest, text: str, session: Session, sets: Sequence[tuple[str, str]] = ()) -> RunResult:
    """Change the plan as `text` asks, and take in the answers given since it was made.

    `sets` are steps or commands, each with its new words. They need no writer.
    """
    task = find_task(project_at(request.root), request.task_key)
    published = current_plan(task)
    if not (text.strip() or sets or pending(QuestionLedger(task).all())):
        raise Refused("There is nothing to change the plan for.", f'Say what: okstra revise {short_name(task)} "…"')
    request = replace(request, task_key=task.key, task_type=PLANNING, options=_on_merged_work(task, request.options))
    new_run = _admitted(request)
    edits = [(_item_named(name, published.plan), words) for name, words in sets]
    if edits:
        _check_edits(published, new_run, edits)
    withdraw(task, Channel.COMMAND)
    for item, words in edits:
        _record(task, direct_edit(item, len(QuestionLedger(task).all())), words)
    if text.strip():
        _record(task, revision(len(QuestionLedger(task).all())), text)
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


def _admitted(request: RunRequest) -> NewRun:
    """Refuse now if the run could not start, so that it does not cost the user their approval."""
    new_run = admit(request, dry_run=True)
    if new_run.roster.writer is None:
        raise Refused("A plan needs a writer.", "Add report-writer to --workers, and leave out --quick.")
    return new_run


def _item_named(name: str, plan: Plan) -> PlanItem:
    """The step or command with that id, or else with that name."""
    items = settable(plan).values()
    found = [item for item in items if item.id.lower() == name.lower()]
    found = found or [item for item in items if item.content["name"] == name]
    if len(found) == 1:
        return found[0]
    problem = (
        f"A step and a command are both called “{name}”." if found else f"The plan has no step or command “{name}”."
    )
    choices = [f"{item.id} ({item.content['name']})" for item in found or items]
    raise Refused(problem, f"Name one of: {first_few(choices, most=12)}. `okstra plan-items RECORD` lists them all.")


def _check_edits(published: Published, new_run: NewRun, edits: Sequence[tuple[PlanItem, str]]) -> None:
    """Refuse edits that would give the plan a defect."""
    fix = f'The plan stays as it was. To have the writer change it: okstra revise {short_name(new_run.task)} "…"'
    assert isinstance(new_run.given, PlanInputs)
    if not can_edit(published, new_run, new_run.given):
        raise Refused("--set cannot be used with --directive, or on a plan that is out of date or was edited.", fix)
    before = PlanDraft.model_validate(published.plan.as_drafted() | {"headline": "", "summary": ""})
    after = with_edits(before, [setting(item, words) for item, words in edits])
    givens = Givens(brief=new_run.brief, paths=())  # words change no file, so only what is new counts
    known = defects(before, givens)
    if broken := [defect for defect in defects(after, givens) if defect not in known]:
        raise Refused(f"That would break the plan: {' '.join(broken)}", fix)
    for item, words in edits:
        if "command" in item.content and (fault := syntax_error(words)):
            raise Refused(f"The shell cannot read the command for {item.id}: {fault}", fix)


def _record(task: TaskFiles, question: Question, text: str) -> None:
    """Store the change as an answer, which blocks approval until a plan takes it in. A repeat adds no second one."""
    ledger = QuestionLedger(task)
    same = [each.answer.text for each in pending(ledger.all()) if each.answer and each.origin == question.origin]
    if text not in (same[-1:] if question.kind == DIRECT_EDIT else same):
        [entered] = ledger.enter([question])
        answer(task, [UserReply(id=entered.id, text=text, disposition=Disposition.REQUEST_REVISION)], Channel.COMMAND)
