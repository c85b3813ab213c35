"""Bringing a task's stages together on its branch."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from okstra.store.layout import TaskFiles
from okstra.text import one_line
from okstra.workspace.git import readable
from okstra.workspace.stages import release_stage, require_stage
from okstra.workspace.stages.branches import Branch, Branches
from okstra.workspace.stages.merging import Merger


@dataclass(frozen=True)
class Integration:
    task: TaskFiles
    branch: Branch
    merged: list[int]
    """The stages that were not on the branch before."""
    adopted: list[str]
    """The user's own commits, each as its short id and subject."""
    altered: dict[int, list[str]]
    """The stages that the user has rewritten on the branch, and in which files."""
    left_off: list[int]
    """The stages that the user did not want merged again."""
    base_moved: int
    """How many commits the base branch has that the task branch lacks."""
    unreleased: dict[int, str]
    """The stages whose worktree was kept, and why."""


def integrate(
    task: TaskFiles, stages: Sequence[int], *, base_branch: str | None, earlier: Sequence[Branch] = ()
) -> Integration:
    """Merge `stages`, given in dependency order: all of them or, after a `Conflict`, none. Safe to repeat.

    A stage that has gone missing from the branch comes back, unless it is noted as left off.
    `earlier` is what okstra has written for the task before, perhaps for another plan.
    """
    branches = Branches(task)
    before = branches.require_task_branch()
    parts = {number: require_stage(branches, number) for number in stages}
    merger = Merger(branches, before)
    merged = [number for number, part in parts.items() if merger.lacks(part)]
    if merged:
        branches.refuse_if_checked_out(before)
        branches.move(before, merger.merge([parts[number] for number in merged]))
    branches.note_merged(part.tip for part in parts.values())
    after = branches.require_task_branch()
    unreleased = {number: reason for number in stages if (reason := release_stage(task, number))}
    settled = [replace(part, tip=branches.exit_commit(number) or part.tip) for number, part in parts.items()]
    adopted = _adopted(branches, after, [*settled, *earlier], base_branch)
    altered, base_moved = _altered(branches, after, parts), _lacking(branches, after, base_branch)
    declined = branches.left_off(after)
    left_off = list(by_stage(parts, lambda part: declined.intersection(branches.merged_within(part.tip))))
    return Integration(task, after, merged, adopted, altered, left_off, base_moved, unreleased)


def by_stage(parts: Mapping[int, Branch], commits_in: Callable[[Branch], Iterable[str]]) -> dict[int, list[str]]:
    """Each commit under the first stage that has it, given `parts` in dependency order. No list is empty."""
    first: dict[str, int] = {}
    for number, part in parts.items():
        first = dict.fromkeys(commits_in(part), number) | first
    owned = {number: sorted(commit for commit in first if first[commit] == number) for number in parts}
    return {number: commits for number, commits in owned.items() if commits}


def _altered(branches: Branches, whole: Branch, parts: Mapping[int, Branch]) -> dict[int, list[str]]:
    """By stage, the files in which the task's branch no longer has what the stage wrote.

    A stage that another builds on is looked at as part of that one, which may have rewritten it.
    """
    last = {number: part for number, part in parts.items() if _is_outermost(branches, part, parts.values())}
    return {number: files for number, part in last.items() if (files := Merger(branches, whole).departures(part))}


def _is_outermost(branches: Branches, part: Branch, others: Iterable[Branch]) -> bool:
    return not any(other.tip != part.tip and branches.repository.contains(other.tip, part.tip) for other in others)


def _adopted(branches: Branches, whole: Branch, settled: Sequence[Branch], base_branch: str | None) -> list[str]:
    """Every commit but those that a stage had when it was settled, rebased or not, and those of the base branch."""
    git, ours = branches.git, set[str]()
    for part in settled:
        ours.update(git("rev-list", "--ignore-missing", part.tip, f"^{part.base}", "--").split())
        compared = (git.maybe("cherry", part.tip, whole.tip) or "").split("\n")
        ours.update(row.removeprefix("- ") for row in compared if row.startswith("- "))
    known = [whole.base, *filter(None, [base_branch and branches.repository.find(base_branch)])]
    rows = git("log", "--reverse", "--no-merges", "--format=%H %h %s", whole.tip, "--not", *known, "--").split("\n")
    commits = (row.partition(" ") for row in rows if row)
    return [one_line(readable(words)) for commit, _, words in commits if commit not in ours]


def _lacking(branches: Branches, whole: Branch, base_branch: str | None) -> int:
    base = base_branch and branches.repository.find(base_branch)
    return int(branches.git("rev-list", "--count", base, f"^{whole.tip}", "--")) if base else 0
