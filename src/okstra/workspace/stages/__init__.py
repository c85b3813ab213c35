"""Making, finding and releasing the worktrees of a task's stages."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.store.layout import TaskFiles
from okstra.store.project import is_established
from okstra.text import first_few
from okstra.workspace.folders import remove
from okstra.workspace.stages.branches import Branch, Branches, exit_tag
from okstra.workspace.stages.merging import Merger
from okstra.workspace.stages.worktree import StageWorktree
from okstra.workspace.worktrees.extras import version_files
from okstra.workspace.worktrees.registry import Registry, Reservation, open_registry, place_for, refuse_foreign, update


def open_task_branch(task: TaskFiles, category: str, base: str) -> Branch:
    """The branch `<category>/<id>`, made from `base` at the first implementation. It is checked out nowhere."""
    with open_registry():
        return Branches(task).open_task_branch(category, base)


@contextmanager
def stage_worktree(
    task: TaskFiles, number: int, *, after: Sequence[int] = (), planned_on: str | None = None, sync: Sequence[str] = ()
) -> Iterator[StageWorktree]:
    """The stage's worktree as it was left, or a new one.

    That holds the task branch, the stages `after` which it comes, and the commit that it was `planned_on`.
    """
    branches = Branches(task)
    with ExitStack() as using:
        with open_registry() as registry:
            reservation = _reserve(registry, branches, number, after, planned_on)
            using.enter_context(reservation.use())
        stage = StageWorktree(branches, reservation)
        branches.refuse_if_checked_out(stage.branch, except_in=stage.top)
        if reservation.ready:
            _take_up(stage)
        else:
            stage.provision()
        stage.sync([name for name in (*sync, *version_files(task.project.root)) if not stage.has_extra(name)])
        using.callback(stage.check_copies.close)
        yield stage


def _reserve(
    registry: Registry, branches: Branches, number: int, after: Sequence[int], planned_on: str | None
) -> Reservation:
    task, root = branches.task, branches.task.project.root.resolve()
    held = _held(registry, task, number)
    if held and (held.in_use or (held.ready and held.path.exists())):
        return held if held.project_root == root else registry.put(replace(held, project_root=root))
    path = place_for(task, f"-stage-{number}")
    if not held:
        refuse_foreign(path)
    branch = branches.stage(number) or _new_branch(branches, number, after, planned_on)
    new = Reservation(kind="stage", task_key=task.key, project_root=root, prefix=branches.repository.prefix, path=path)
    return registry.put(replace(new, id=(held or new).id, stage=number, branch=branch.name, base_commit=branch.base))


def _held(registry: Registry, task: TaskFiles, number: int) -> Reservation | None:
    held = registry.at(place_for(task, f"-stage-{number}"))
    if not held:
        return None
    elsewhere = held.project_root != task.project.root.resolve() and is_established(held.task.project)
    if held.kind != "stage" or elsewhere:
        raise Refused(
            f"{held.path} belongs to {held.task_key} in {held.project_root}.",
            "Finish that task and run `okstra clean` there, or set OKSTRA_HOME to another folder.",
        )
    return held


def _new_branch(branches: Branches, number: int, after: Sequence[int], planned_on: str | None) -> Branch:
    start = whole = branches.require_task_branch()
    others = [require_stage(branches, dependency) for dependency in after]
    if planned_on and not branches.repository.contains(whole.tip, planned_on):
        start, others = Branch(planned_on[:12], whole.base, planned_on), [whole, *others]
    return branches.create_stage(number, Merger(branches, whole).merge(others, into=start))


def require_stage(branches: Branches, number: int) -> Branch:
    if branch := branches.stage(number):
        return branch
    if settled := branches.exit_commit(number):  # the user has deleted its branch since
        return Branch(exit_tag(branches.task, number), settled, settled)
    raise Refused(f"Stage {number} has no branch.", f"Implement it first: okstra next --stage {number}")


def _take_up(stage: StageWorktree) -> None:
    branch = stage.branch
    if stage.linked.head() not in (None, branch.tip):
        raise Refused(f"{stage.top} is no longer on its branch.", f"Run there: git switch {branch.name}")
    stage.linked.link(branch.ref)


def unmerged_work(stage: StageWorktree) -> str | None:
    """Commits that are neither on the task branch nor on the user's own."""
    branch, whole = stage.branches.stage(stage.number), stage.branches.task_branch()
    homes = [branch.base, "HEAD", *([whole.tip] if whole else [])] if branch else []
    if branch and not any(stage.branches.repository.contains(home, branch.tip) for home in homes):
        return f"{branch.name} is not merged"
    return None


def unsaved_work(stage: StageWorktree) -> str | None:
    """What removing the folder would lose."""
    if not (stage.reservation.ready and stage.top.exists()):
        return None
    branch = stage.branches.stage(stage.number)
    if not branch:
        return f"its branch {stage.reservation.branch} is gone"
    if stage.linked.head() is None:  # git has pruned it, or the project was restored from a backup
        stage.linked.link(branch.ref)
    if (head := stage.linked.head()) and not stage.branches.repository.contains(branch.tip, head):
        return f"it has commits that are not on {branch.name}"
    changes = stage.unsaved()
    return f"it has uncommitted work: {first_few(changes)}" if changes else None


def release_stage(task: TaskFiles, number: int) -> str | None:
    """Remove the stage's worktree and keep its branch. Returns why not, where that would lose work."""
    with ExitStack() as using:
        with open_registry() as registry:
            if not (held := _held(registry, task, number)):
                return None
            if held.in_use:
                return "a run is using it"
            using.enter_context(held.use())
        stage = StageWorktree(Branches(task), held)
        if reason := unsaved_work(stage):
            return reason
        update(replace(held, ready=False))
        stage.linked.remove()
        with open_registry() as registry:
            remove(held.own_folder)
            registry.drop(held)
    return None


def set_stage_aside(task: TaskFiles, number: int) -> str | None:
    """Make a stage that a new plan changed start afresh. Returns the ref that keeps its work, if any."""
    branches = Branches(task)
    branch = branches.stage(number)
    if not branch:
        return None
    with stage_worktree(task, number) as stage:
        kept = stage.start_clean(branch.base)
    if reason := release_stage(task, number):
        rest = f" The rest is kept as {kept}." if kept else ""
        raise Refused(f"Stage {number} cannot start afresh in {stage.top}: {reason}.", f"Move that work away.{rest}")
    branches.delete_stage(number)
    return kept


def set_task_branch_aside(task: TaskFiles, stages: Iterable[int]) -> list[str]:
    """Make the task's branch start afresh. Returns the refs that keep what was merged, and all other work."""
    branches = Branches(task)
    whole = branches.task_branch()
    if whole is None:
        return []
    branches.refuse_if_checked_out(whole)
    of_stages = [ref for number in stages if (ref := set_stage_aside(task, number))]
    merged = [branches.keep(whole.tip)] if whole.tip != whole.base else []
    branches.delete_task_branch()
    return merged + [ref for ref in of_stages if not branches.repository.contains(whole.tip, ref)]
