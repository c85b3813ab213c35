"""Telling the user's code from an executor's. A commit is the user's once it is on a branch of their own."""

from okstra.model.code import Snapshot
from okstra.store.layout import Project
from okstra.workspace.branches import KEPT, TASK, refs_under
from okstra.workspace.git import Git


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
    """The user's and okstra's. What a task's branch was made from is the user's."""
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
