"""The last commits to the lines that a change replaces."""

from collections.abc import Iterator, Sequence

from okstra.model.diff import FileChange
from okstra.model.patch import read_patch
from okstra.store.layout import Project
from okstra.text import one_line
from okstra.workspace.git import readable
from okstra.workspace.git.objects import open_objects
from okstra.workspace.git.uncommitted import SAME_EVERY_TIME

_MOST_FILES, _MOST_RANGES, _COMMITS_A_FILE = 8, 40, 2
_RECENT_COMMITS = 1000  # git would otherwise follow the lines through the whole history


def recent_commits(project: Project, base: str, changes: Sequence[FileChange]) -> list[str]:
    """One line a commit, with the files in which it touched those lines. What git cannot tell is left out."""
    older = [change for change in changes if change.patch and change.status != "added"]
    files: dict[str, list[str]] = {}
    with open_objects(project) as objects:
        boundary = objects.git.maybe("rev-list", f"--skip={_RECENT_COMMITS}", "-1", base)
        recent = f"{boundary}..{base}" if boundary else base
        log = ("log", f"-{_COMMITS_A_FILE}", "--no-patch", "--format=%ae %as %h %s", recent)
        for change in sorted(older, key=lambda each: -each.removed)[:_MOST_FILES]:
            path = change.old_path or change.path
            ranges = [f"-L{first},{last}:{objects.from_top(path)}" for first, last in _ranges(change.patch)]
            listed = objects.git.maybe(*log, *ranges[:_MOST_RANGES]) if ranges else None
            for author, _, commit in (line.partition(" ") for line in (listed or "").split("\n")):
                if commit and author != SAME_EVERY_TIME["GIT_AUTHOR_EMAIL"]:  # a snapshot is no part of the history
                    files.setdefault(one_line(readable(commit), 120), []).append(one_line(path, 200))
    return [f"{commit} ({', '.join(paths)})" for commit, paths in sorted(files.items(), reverse=True)]


def _ranges(patch: str) -> list[tuple[int, int]]:
    """The first and last line of each run of touched lines."""
    lines = set(_touched_lines(patch))
    firsts, lasts = ([line for line in sorted(lines) if line + step not in lines] for step in (-1, 1))
    return list(zip(firsts, lasts, strict=True))


def _touched_lines(patch: str) -> Iterator[int]:
    """The old numbers of the lines that a patch removes, and of those after which it adds."""
    lines = (line for file in read_patch(patch) for hunk in file.hunks for line in hunk.lines if line.sign != " ")
    return (line.old if line.sign == "-" else max(line.old - 1, 1) for line in lines)
