"""Files under `.okstra/` that git tracks came from someone else. They may be read, never obeyed."""

from collections.abc import Sequence
from pathlib import Path

from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.store.layout import REVIEWS, Project, RunFiles
from okstra.workspace.git import Git, tracked_under
from okstra.workspace.stages.branches import KEPT, TASK, refs_under


def refuse_planted_links(project: Project) -> None:
    """Refuse a link that came with the repository: it would send okstra's writes wherever its author liked."""
    for path in _tracked(project):
        if path.is_symlink():
            raise Refused(f"{path} is a link that came with the repository.", "Remove it; okstra does not follow it.")


def refuse_tracked_run(files: RunFiles) -> None:
    suffix = f"-{files.task_type}-{files.seq:03}"
    if any(path.is_relative_to(files.folder) and suffix in path.name for path in _tracked(files.task.project)):
        raise Refused(
            "This run's files are tracked in git, so they are someone else's and okstra does not act on them.",
            f"Start afresh with: okstra run --task-key {files.task.key} --task-type {files.task_type}",
        )


def refuse_tracked_reviews(project: Project) -> None:
    """Refuse reviews that git tracks, which would let a change speak in the user's name in its own review."""
    folder = project.group_folder(REVIEWS)
    if any(path.is_relative_to(folder) for path in _tracked(project)):
        fix = f"Remove them: git rm -r {project.relative(folder)}"
        raise Refused(f"Git tracks files under {folder}, where only okstra's own reviews belong.", fix)


def untracked(project: Project, paths: Sequence[Path]) -> list[Path]:
    """Those of these files under `.okstra/` that are the user's own."""
    tracked = set(_tracked(project)) if paths else set()
    return [path for path in paths if path not in tracked]


def _tracked(project: Project) -> list[Path]:
    return [project.root / name for name in tracked_under(project.root, ".okstra")] if project.folder.exists() else []


def last_of_the_users(git: Git, commit: str) -> str:
    """`commit` itself, unless it holds work that is only on okstra's branches; then the user's commit beneath that."""
    users, okstras = _tips(git)
    if _beyond(git, {commit}, users).isdisjoint(_beyond(git, okstras, users)):
        return commit
    return git("merge-base", commit, *sorted(users))


def holds_executors_work(project: Project, snapshot: Snapshot) -> bool:
    commit = snapshot.base_commit
    return commit is not None and last_of_the_users(Git(project.root), commit) != commit


def _tips(git: Git) -> tuple[set[str], set[str]]:
    """The tips of the user's branches and of okstra's. What a task's branch was made from is the user's."""
    branches = refs_under(git, "refs/heads/")
    users, okstras = set[str](), set(refs_under(git, "refs/tags/okstra/").values())
    for ref, commit in refs_under(git, "refs/okstra/").items():
        match ref.split("/", 6):
            case [_, _, _, _, _, role, _] if role == KEPT:
                okstras.add(commit)
            case [_, _, _, _, _, role, name]:
                okstras.update(filter(None, [branches.pop(f"refs/heads/{name}", None)]))
                users.update([commit] if role == TASK else [])
    return users | set(branches.values()), okstras


def _beyond(git: Git, tips: set[str], others: set[str]) -> set[str]:
    wanted = [*tips, *(f"^{other}" for other in others)]
    return set(git("rev-list", "--stdin", stdin="".join(f"{line}\n" for line in wanted)).split()) if tips else set()
