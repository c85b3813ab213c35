"""Git LFS without git-lfs: its content comes from local objects or not at all."""

import io
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from okstra.store.files import file_digest
from okstra.workspace.git import Git

_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\r?\n")
_POINTER_BYTES = 1024


def pointed_to(content: bytes) -> str | None:
    """The digest that a pointer file names."""
    match = _POINTER.match(content) if len(content) <= _POINTER_BYTES else None
    return match[1].decode() if match else None


def stored(digest: str, git_dirs: Iterable[Path]) -> Path | None:
    places = (git_dir / "lfs/objects" / digest[:2] / digest[2:4] / digest for git_dir in git_dirs)
    return next((place for place in places if place.is_file()), None)


def unchanged(git: Git, paths: Collection[str]) -> set[str]:
    """Those of the files whose content is what their pointer in the index names."""
    if not paths:
        return set()
    rows = (row.split("\t", 1) for row in git.fields("ls-files", "-z", "--stage"))
    blob_of = {path: facts.split()[1] for facts, path in rows if path in paths}
    pointers = _small_blobs(git, set(blob_of.values()))
    return {path for path, blob in blob_of.items() if _matches(pointers.get(blob, b""), git.cwd / path)}


def _small_blobs(git: Git, blobs: Iterable[str]) -> dict[str, bytes]:
    """The blobs that could be pointers. A large file may have been committed before LFS was set up."""
    rows = git("cat-file", "--batch-check", stdin="".join(f"{blob}\n" for blob in blobs)).splitlines()
    sizes = {row[0]: int(row[2]) for row in map(str.split, rows) if row[1] == "blob" and int(row[2]) <= _POINTER_BYTES}
    asked = "".join(f"{blob}\n" for blob in sizes)
    replies = io.BytesIO(git.raw("cat-file", "--batch=", stdin=asked))  # each between two line breaks
    return {blob: replies.read(size + 2)[1:-1] for blob, size in sizes.items()}


def _matches(pointer: bytes, file: Path) -> bool:
    digest = pointed_to(pointer)
    return digest is not None and _is_plain_file(file) and file_digest(file) == digest


def fill(git: Git, git_dirs: list[Path]) -> tuple[list[str], list[str]]:
    """Replace a checkout's pointers with their content. Returns the paths filled, and those that could not be."""
    filled: list[str] = []
    missing: list[str] = []
    for path in _tracked_by_lfs(git):
        if digest := _pointer_in(git.cwd / path):
            if source := stored(digest, git_dirs):
                shutil.copyfile(source, git.cwd / path)
            (filled if source else missing).append(path)
    return filled, missing


def _tracked_by_lfs(git: Git) -> list[str]:
    rules = (git.cwd / path for path in git.fields("ls-files", "-z", "--", ".gitattributes", "*/.gitattributes"))
    if not any(_is_plain_file(file) and b"filter=lfs" in file.read_bytes() for file in rules):
        return []  # the usual case, and far cheaper than asking about every file
    return git.fields("ls-files", "-z", "--", ":(attr:filter=lfs)")


def _pointer_in(file: Path) -> str | None:
    return pointed_to(file.read_bytes()) if _is_plain_file(file) and file.stat().st_size <= _POINTER_BYTES else None


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
