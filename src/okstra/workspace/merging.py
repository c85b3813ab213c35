"""Merging without a checkout, so that a conflict leaves nothing to clean up."""

from collections.abc import Sequence

from okstra.model.errors import Failed, Refused
from okstra.workspace.branches import Branch, Branches
from okstra.workspace.git import Git, GitFailed, readable

_USAGE_ERROR = 129
# Other work on the same files seldom shares this much with a stage, and the user's edits seldom leave less.
_SHARE_THAT_SURVIVES = 1 / 3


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
    if _reworked(branches, whole, part):
        return False
    try:
        return merge_all(branches, whole, [part]) != whole.tip
    except Conflict:
        return True


def departures(branches: Branches, whole: Branch, part: Branch) -> list[str]:
    """The files in which `whole` does not have what `part` wrote."""
    try:
        merged = merge_all(branches, whole, [part])
    except Conflict as conflict:
        return conflict.files
    return [readable(path) for path in branches.git.fields("diff-tree", "-r", "-z", "--name-only", whole.tip, merged)]


def _reworked(branches: Branches, whole: Branch, part: Branch) -> bool:
    """After a rebase or a squash, `whole` has its own version of the work. A merge would undo the user's edits.

    That shows in the lines that the stage changed, or that a later stage changed on top of it.
    """
    git, merged = branches.git, branches.merged_containing(part.tip)
    if part.tip not in merged or branches.repository.contains(whole.tip, part.tip):
        return False
    fork = git.maybe("merge-base", whole.tip, part.tip) or part.base
    present = _changed_lines(git, fork, whole.tip)
    spans = [(fork if part.base == part.tip else part.base, part.tip), *((part.tip, later) for later in merged)]
    written = filter(None, (_changed_lines(git, *span) for span in spans))
    return any(len(lines & present) >= len(lines) * _SHARE_THAT_SURVIVES for lines in written)


def _changed_lines(git: Git, before: str, after: str) -> set[bytes]:
    """With their sign and without white space, so that moving or formatting the code hides none."""
    rows = git.raw("diff-tree", "-r", "-p", "-U0", "--no-renames", before, after).split(b"\n")
    changed = (row for row in rows if row.startswith((b"+", b"-")) and not row.startswith((b"+++ ", b"--- ")))
    return {b"".join(row.split()) for row in changed if row[1:].strip()}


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
