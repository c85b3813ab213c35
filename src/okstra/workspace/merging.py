"""Merging without a checkout, so that a conflict leaves nothing to clean up."""

from collections.abc import Sequence

from okstra.model.errors import Failed, Refused
from okstra.workspace.branches import Branch, Branches
from okstra.workspace.git import GitFailed, readable

_USAGE_ERROR = 129


class Conflict(Failed):
    def __init__(self, branch: Branch, others: Sequence[str], files: list[str]) -> None:
        self.files = files
        super().__init__(
            f"{branch.name} conflicts with {' and '.join(others)} in: {', '.join(files)}. Nothing was merged.",
            f"On {branch.name}, run `git merge {' '.join(others)}`, resolve the conflicts and commit; then try again.",
        )


def merge_all(branches: Branches, start: Branch, others: Sequence[Branch]) -> str:
    """A commit that holds `start` and all the `others`. No ref is moved."""
    commit, merged = start.tip, [] if start.tip == start.base else [start.name]
    for branch in others:
        commit = _merge(branches, commit, branch, merged or [start.name])
        merged.append(branch.name)
    return commit


def lacks(branches: Branches, whole: Branch, part: Branch) -> bool:
    """Whether `part` has yet to be merged."""
    if branches.was_merged(part.tip) and _reworked(branches, whole, part):
        return False
    try:
        return merge_all(branches, whole, [part]) != whole.tip
    except Conflict:
        return True


def _reworked(branches: Branches, whole: Branch, part: Branch) -> bool:
    """After a rebase or a squash, `whole` has its own version of the work. A merge would undo the user's edits."""
    fork = branches.git.maybe("merge-base", whole.tip, part.tip) or part.base
    ours, theirs = (
        branches.git.fields("diff-tree", "-r", "-z", "--name-only", fork, each.tip) for each in (whole, part)
    )
    return not set(ours).isdisjoint(theirs)


def _merge(branches: Branches, commit: str, branch: Branch, merged: list[str]) -> str:
    if branches.repository.contains(commit, branch.tip):
        return commit
    if branches.repository.contains(branch.tip, commit):
        return branch.tip
    try:
        tree = branches.git.fields(
            "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", commit, branch.tip
        )
    except GitFailed as error:
        if error.code == _USAGE_ERROR or "unknown rev --write-tree" in error.stderr:
            raise Refused("Merging stages needs git 2.38 or newer.", "Upgrade git, then try again.") from error
        if files := error.stdout.split("\0")[1:-1]:
            raise Conflict(branch, merged, [readable(file) for file in dict.fromkeys(files)]) from error
        raise
    if tree[0] == branches.git("rev-parse", f"{commit}^{{tree}}"):  # the user has copied it in
        return commit
    return branches.commit_tree(tree[0], [commit, branch.tip], f"Merge branch '{branch.name}'")
