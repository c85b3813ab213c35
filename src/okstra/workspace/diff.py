"""The difference between two commits, snapshots included."""

import re
import subprocess
from collections.abc import Iterator
from typing import Literal

from okstra.model.diff import FileChange
from okstra.model.errors import Failed, Refused
from okstra.store.layout import Project
from okstra.store.text import decode
from okstra.workspace.git import Git, readable
from okstra.workspace.objects import open_objects

DIFF_LIMIT = 20_000_000
_STATUSES: dict[str, Literal["added", "deleted", "renamed"]] = {"A": "added", "D": "deleted", "R": "renamed"}


def diff(project: Project, base: str, head: str) -> list[FileChange]:
    """It is made in a private repository, so no attribute or diff driver of the change can hide part of it."""
    with open_objects(project) as objects:
        compare = ("diff-tree", "-r", "-M", f"--relative={objects.prefix}", base, head)
        patches = iter(re.split(rb"^(?=diff --git )", _patch(objects.git, compare), flags=re.MULTILINE)[1:])
        return list(_changes(iter(objects.git.fields(*compare, "--name-status", "-z")), patches))


def _patch(git: Git, compare: tuple[str, ...]) -> bytes:
    with git.start(*compare, "--patch", "--unified=5", stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        patch = process.stdout.read(DIFF_LIMIT + 1)
        if len(patch) > DIFF_LIMIT:
            process.kill()
            raise Refused("The diff is over the limit of 20 MB.", "Take it in smaller ranges of commits.")
    if process.returncode:
        raise Failed("Git could not compare the two commits.", "If this is a partial clone, fetch their files first.")
    return patch


def _changes(fields: Iterator[str], patches: Iterator[bytes]) -> Iterator[FileChange]:
    for status in fields:
        old_path = readable(next(fields)) if status.startswith("R") else None
        # Git shows a file that became a link, or the reverse, as two patches.
        patch = decode(next(patches) + (next(patches) if status == "T" else b""))
        header, hunks = re.split("^(?=@@ )|\\Z", patch, maxsplit=1, flags=re.MULTILINE)
        yield FileChange(
            path=readable(next(fields)),
            status=_STATUSES.get(status[0], "modified"),
            old_path=old_path,
            binary="\nBinary files " in header,
            added=hunks.count("\n+"),
            removed=hunks.count("\n-"),
            patch=patch,
        )
