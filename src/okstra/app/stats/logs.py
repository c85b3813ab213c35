"""How much room the logs take."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple

from okstra.app.stats.survey import ListedRun, Survey, reading

_LARGEST_NAMED = 5


@dataclass(frozen=True)
class Size:
    files: int
    bytes: int


@dataclass(frozen=True)
class LogReport:
    grand: Size
    by_task: dict[str, Size]
    by_phase: dict[str, Size]
    largest: dict[str, int]
    """Bytes by path."""


class _Folder(NamedTuple):
    task_key: str
    task_type: str
    sizes: dict[str, int]


def log_report(survey: Survey) -> LogReport:
    folders = survey.gather(_folders)
    files = (file for folder in folders for file in folder.sizes.items())
    return LogReport(
        grand=_size(folders),
        by_task=_table(folders, lambda folder: folder.task_key),
        by_phase=_table(folders, lambda folder: folder.task_type),
        largest=dict(nlargest(_LARGEST_NAMED, files, key=lambda file: file[1])),
    )


def _folders(runs: list[ListedRun]) -> Iterator[_Folder]:
    """The runs of one phase share a folder."""
    for files in {run.files.task_type: run.files for run in runs}.values():
        folder, sizes = files.events.parent, {}
        with reading(folder), suppress(FileNotFoundError), os.scandir(folder) as entries:
            sizes = {entry.path: entry.stat(follow_symlinks=False).st_size for entry in entries}
        yield _Folder(files.task.key, files.task_type, sizes)


def _size(folders: Sequence[_Folder]) -> Size:
    return Size(sum(len(each.sizes) for each in folders), sum(sum(each.sizes.values()) for each in folders))


def _table(folders: Sequence[_Folder], name_of: Callable[[_Folder], str]) -> dict[str, Size]:
    groups = defaultdict(list)
    for folder in folders:
        groups[name_of(folder)].append(folder)
    return dict(sorted(((name, _size(group)) for name, group in groups.items()), key=lambda row: -row[1].bytes))
