"""Changed code as a commit on top of a snapshot. It lies in okstra's own store, and on no branch."""

import posixpath
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from okstra.store.layout import Project
from okstra.workspace.git import quoted
from okstra.workspace.git.objects import Blobs, Objects, open_objects
from okstra.workspace.git.snapshots import own_store
from okstra.workspace.git.uncommitted import DURABLE, SAME_EVERY_TIME


class File(NamedTuple):
    content: bytes
    executable: bool = False


class Change(NamedTuple):
    """One file, by its path from the project root. An added or a deleted one has only one side."""

    path: str
    before: File | None
    after: File | None


def commit_files(project: Project, parent: str, files: Mapping[str, File | bytes | None]) -> str:
    """Commit these files on top of `parent`. Bare content keeps the file's mode, and None deletes it.

    The same change always gets the same id, and no change is `parent` itself.
    """
    if not files:
        return parent
    with open_objects(project) as objects:
        borrowed = quoted(objects.git_dir / "objects")
        places = {"GIT_OBJECT_DIRECTORY": str(own_store(project)), "GIT_ALTERNATE_OBJECT_DIRECTORIES": borrowed}
        git = objects.indexed(parent).using(DURABLE, **places, **SAME_EVERY_TIME)
        modes = {row.partition("\t")[2]: row[:6] for row in git.fields("ls-files", "-z", "--stage")}
        kept = {objects.from_top(path): file for path, file in files.items() if file is not None}
        blobs = git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=_written_aside(objects, kept)).split()
        git.feed("update-index", "--force-remove", paths={objects.from_top(path) for path in files} - kept.keys())
        rows = (
            f"{_mode(file, modes.get(path))} {blob}\t{path}\0"
            for (path, file), blob in zip(kept.items(), blobs, strict=True)
        )
        git("update-index", "-z", "--index-info", stdin="".join(rows))
        tree = git("write-tree", "--missing-ok")
        if tree == git("rev-parse", f"{parent}^{{tree}}"):
            return parent
        return git("commit-tree", "--no-gpg-sign", "-p", parent, "-m", "Mended code", tree)


def changes_between(project: Project, old: str, new: str) -> list[Change]:
    with open_objects(project) as objects, Blobs(objects) as blobs:

        def side(mode: str, oid: str) -> File | None:
            return File(blobs.read(oid) or b"", mode == "100755") if int(mode) else None

        fields = objects.git.fields("diff-tree", "-r", "-z", "--raw", "--no-renames", old, new)
        rows = zip((facts.removeprefix(":").split() for facts in fields[::2]), fields[1::2], strict=True)
        return [
            Change(posixpath.relpath(f"/{path}", f"/{objects.prefix}"), side(was, before), side(mode, after))
            for (was, mode, before, after, _), path in rows
        ]


def patch_between(project: Project, old: str, new: str) -> bytes:
    """The exact difference, as `git apply` takes it."""
    with open_objects(project) as objects:
        return objects.git.raw("diff-tree", "--patch", "--binary", old, new)


def has_commit(project: Project, commit: str) -> bool:
    with open_objects(project) as objects:
        return objects.has(commit)


def _written_aside(objects: Objects, files: Mapping[str, File | bytes]) -> str:
    """Write the contents where one git process can take them all, and list those places."""
    folder = Path(tempfile.mkdtemp(dir=objects.git_dir))
    for number, file in enumerate(files.values()):
        (folder / str(number)).write_bytes(file if isinstance(file, bytes) else file.content)
    return "".join(f"{folder.name}/{number}\n" for number in range(len(files)))


def _mode(file: File | bytes, as_it_was: str | None) -> str:
    executable = as_it_was == "100755" if isinstance(file, bytes) else file.executable
    return "100755" if executable else "100644"
