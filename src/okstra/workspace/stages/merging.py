"""Merging without a checkout, so that a conflict leaves nothing to clean up."""

from collections.abc import Sequence
from dataclasses import replace

from okstra.model.errors import Failed, Refused
from okstra.workspace.git import GitFailed, readable
from okstra.workspace.stages.branches import Branch, Branches

_USAGE_ERROR = 129
_LATEST_SEARCHED = 50  # of the commits on a stage's files; beyond them, the user is asked


class Conflict(Failed):
    def __init__(self, branch: Branch, others: Sequence[str], files: list[str]) -> None:
        self.files = files
        super().__init__(
            f"{branch.name} conflicts with {' and '.join(others)} in: {', '.join(files)}. Nothing was merged.",
            f"On {branch.name}, run `git merge {' '.join(others)}`, resolve the conflicts and commit; then try again.",
        )


class Merger:
    """Merges stages on top of the task's branch, and never undoes what the user has made of those merged before."""

    def __init__(self, branches: Branches, whole: Branch) -> None:
        self._branches, self._whole = branches, whole
        self._git = branches.git
        self._left_off = branches.left_off(whole)
        self._found: dict[str, bool] = {}

    def merge(self, parts: Sequence[Branch], *, into: Branch | None = None) -> str:
        """A commit that holds the task's branch, or `into`, and all the `parts`. No ref is moved.

        What is `missing` comes back, so ask the user first.
        """
        start = into or self._whole
        commit, merged = start.tip, [] if start.tip == start.base else [start.name]
        for part in parts:
            commit = self._take_in(commit, part, merged or [start.name])
            merged.append(part.name)
        return commit

    def lacks(self, part: Branch) -> bool:
        """Whether `part` has yet to be merged."""
        try:
            return self.merge([part]) != self._whole.tip
        except Conflict:
            return True

    def missing(self, part: Branch) -> list[str]:
        """The commits in `part` that were merged once, and of which git cannot tell what has become."""
        merged = self._branches.merged_within(part.tip, beyond=self._whole.tip)
        return [commit for commit in merged if not self._stands(commit)]

    def departures(self, part: Branch) -> list[str]:
        """The files in which the task's branch does not have what `part` wrote."""
        try:
            merged = _merge(self._branches, self._whole.tip, part, [self._whole.name])
        except Conflict as conflict:
            return conflict.files
        return [readable(path) for path in self._files_between(self._whole.tip, merged)]

    def _take_in(self, commit: str, part: Branch, merged: list[str]) -> str:
        """Merge one part.

        A commit that stands is first recorded as merged, with no change, so that only what is new comes in.
        """
        ground = commit
        earlier = self._branches.merged_within(part.tip, beyond=commit)
        standing = [each for each in earlier if not self._is_reconciled(part, each) and self._stands(each)]
        steps = earlier[: earlier.index(standing[-1]) + 1] if standing else []
        for step in dict.fromkeys([*steps, part.tip]):
            if step in standing:
                message = f"Keep what {self._whole.name} has made of {step[:12]}"
                ground = self._branches.commit_tree(f"{ground}^{{tree}}", [ground, step], message)
            elif (grown := _merge(self._branches, ground, replace(part, tip=step), merged)) != ground:
                commit = ground = grown
        return commit

    def _is_reconciled(self, part: Branch, commit: str) -> bool:
        """Whether `part` has since taken in the task's branch, and so decided how that and `commit` go together."""
        contains = self._branches.repository.contains
        return contains(part.tip, self._whole.tip) and not contains(commit, self._whole.tip)

    def _stands(self, commit: str) -> bool:
        """Whether the task's branch has its own version of a merged commit, by git's word or the user's."""
        if commit not in self._found:
            self._found[commit] = (
                commit in self._left_off
                or self._was_rebased(commit)
                or any(map(self._was_squashed, self._branches.merged_containing(commit)))
            )
        return self._found[commit]

    def _was_rebased(self, commit: str) -> bool:
        """Whether each of its own commits has one with the same patch on the task's branch."""
        beneath = [f"^{each}" for each in self._branches.merged_within(commit) if each != commit]
        own = ("--right-only", "--no-merges", f"{self._whole.tip}...{commit}", *beneath, "--")
        return bool(self._git("rev-list", *own)) and not self._git("rev-list", "--cherry-pick", *own)

    def _was_squashed(self, commit: str) -> bool:
        """Whether the task's branch has, or once had, a tree to which merging the commit adds nothing."""
        tip = self._whole.tip
        files = self._files_between(self._git.maybe("merge-base", tip, commit) or self._whole.base, commit)
        paths = "".join(f":(literal){path}\n" for path in files if "\n" not in path)
        earlier = self._git(
            "rev-list", f"--max-count={_LATEST_SEARCHED}", "--stdin", stdin=f"{tip}\n^{commit}\n--\n{paths}"
        )
        return any(self._adds_nothing(commit, state) for state in dict.fromkeys([tip, *earlier.split()]))

    def _adds_nothing(self, commit: str, state: str) -> bool:
        merged = self._git.maybe("merge-tree", "--write-tree", "--no-messages", state, commit)
        return merged == self._git("rev-parse", f"{state}^{{tree}}")

    def _files_between(self, before: str, after: str) -> list[str]:
        return self._git.fields("diff-tree", "-r", "-z", "--name-only", before, after)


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
