"""What follows from publishing a plan: its questions are brought up to date, and its files written."""

from okstra.model.plan import Preparation, Readiness
from okstra.model.plan_record import Plan
from okstra.model.record import Record
from okstra.rules.plan.answers import closed_by_plan
from okstra.store.catalog import short_name
from okstra.store.files import write_file
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger


def close_plan(task: TaskFiles, record: Record, plan: Plan) -> None:
    raised = {question.id for question in record.clarification_items}
    QuestionLedger(task).change(lambda ledger: closed_by_plan(ledger, plan, raised))
    QuestionLedger(task).withdraw("implementation", "final-verification", "release-handoff")
    _write_requests(task, plan)
    for script in plan.conformance_scripts:
        write_file(task.folder / script.path, script.content)


def _write_requests(task: TaskFiles, plan: Plan) -> None:
    folder = task.folder / "design-prep-requests"
    for stale in folder.glob("PREP-*.md"):
        stale.unlink()
    for each in plan.preparations:
        if each.status is not Readiness.READY:
            write_file(folder / f"{each.id}.md", _request(task, each))


def _request(task: TaskFiles, preparation: Preparation) -> str:
    stages = ", ".join(map(str, preparation.stages))
    blocked = preparation.status is Readiness.BLOCKED
    meanwhile = f"Stage {stages} does not start without it." if blocked else f"Until you answer: {preparation.detail}"
    return (
        f"# {preparation.id}: {preparation.surface} for stage {stages} ({preparation.status})\n\n"
        f"{preparation.request}\n\n{meanwhile}\n\n"
        f'Answer with:\n\n    okstra answer {short_name(task)} {preparation.id} "your answer"\n'
    )
