"""Looking into a plan's record. Nothing here changes anything."""

from collections.abc import Collection, Sequence
from pathlib import Path

from okstra.model.errors import Refused
from okstra.model.questions import Question
from okstra.model.words import folded
from okstra.planning.approval import Published, against_implementing, latest_plan, plan_in
from okstra.planning.records import PLANNING, Plan, Scope
from okstra.planning.rules.approval import Obstacle
from okstra.planning.rules.scope import in_full, scope_after
from okstra.planning.rules.stages import cycle
from okstra.report.record import Record
from okstra.run.published import read_record
from okstra.store.catalog import tasks_named
from okstra.store.layout import TaskFiles
from okstra.store.project import project_at
from okstra.store.questions import QuestionLedger


def read_plan(path: Path) -> tuple[Record, Plan]:
    record = read_record(path)
    plan = plan_in(record)
    if plan is None:
        raise Refused(f"{path} holds no plan.", f"Give the record of an {PLANNING} run that had a writer.")
    return record, plan


def why_not(path: Path) -> list[Obstacle]:
    """What keeps the plan in this record from being implemented; nothing if it may be."""
    record, plan = read_plan(path)
    task = _task_of(path, record)
    latest = latest_plan(task) if task else None
    if latest is None:
        problem = f"The plan of {record.header.task_key} is not in this project, so no approval goes with it."
        return [Obstacle(problem, "Give the record under .okstra/tasks/.")]
    if latest.files.seq != record.header.seq:
        return [Obstacle("A later plan has replaced this one.", f"That is: {latest.files.record}")]
    return against_implementing(Published(latest.files, record, plan)) or against_implementing(latest)


def scope_of_rerun(
    path: Path,
    *,
    bases: tuple[str | None, str | None],
    impacted: Collection[int],
    answered: Sequence[str],
    full_reason: str | None,
) -> Scope:
    """How much of the plan in this record a new run would verify again."""
    record, plan = read_plan(path)
    if cycle(plan.stages):
        raise Refused(f"The stage map in {path} has a cycle.", "Give the record as okstra wrote it.")
    numbers = [stage.number for stage in plan.stages]
    if unknown := sorted(set(impacted) - set(numbers)):
        raise Refused(f"The plan has no stage {unknown[0]}.", f"Its stages are: {', '.join(map(str, numbers))}.")
    if full_reason:
        return in_full(plan.stages, full_reason)
    same_base = _same_commit(bases[0] or record.header.snapshot.base_commit or "", bases[1])
    return scope_after(plan, _questions(path, record, answered), impacted, same_base=same_base)


def _task_of(path: Path, record: Record) -> TaskFiles | None:
    """The record's task, in the project that holds the record or, for a copy, the current one."""
    home = next((folder.parent for folder in path.absolute().parents if folder.name == ".okstra"), None)
    return next(iter(tasks_named(project_at(home), record.header.task_key)), None)


def _same_commit(previous: str, current: str | None) -> bool:
    """Whether two ids name one commit. Either may be abbreviated as git does it."""
    if current is None:
        return True
    short, long = sorted((previous.lower(), current.lower()), key=len)
    return short == long or (len(short) >= 7 and long.startswith(short))


def _questions(path: Path, record: Record, ids: Sequence[str]) -> list[Question]:
    """The questions with these ids. An unknown id gives a blank one, which traces to no stage."""
    task = _task_of(path, record) if ids else None
    known = {
        folded(each.id): each for each in (*record.clarification_items, *(QuestionLedger(task).all() if task else []))
    }
    return [known.get(folded(name)) or Question(id=name, kind="", statement="", origin="") for name in ids]
