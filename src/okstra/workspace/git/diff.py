"""The difference between two commits, snapshots included. Each changed file has a patch, or a reason why not."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from okstra.model.base import replace
from okstra.model.diff import FileChange, Omission, is_large_bundle, not_fetched
from okstra.model.errors import Failed, Refused
from okstra.store.files import decode_source
from okstra.store.layout import Project
from okstra.text import one_line
from okstra.workspace.git import SUBMODULE, lfs
from okstra.workspace.git.left_out import Exclusions, why_no_text
from okstra.workspace.git.objects import Blobs, Objects, TreeEntry, open_objects
from okstra.workspace.git.working_tree import LARGEST_NEW_FILE

DIFF_LIMIT = 20_000_000
_CONTEXT = "--unified=5"
_COMPARE = ("diff-tree", "-r", "-M", "--ignore-submodules=none")
_CALL_LARGE_FILES_BINARY = {"core.bigFileThreshold": str(DIFF_LIMIT // 4)}
# Git saw no text, or not the text that an agent would read: NULs, old line endings, or an LFS pointer.
_NOT_AS_READ = re.compile(rb"^Binary files |\0|\r(?!\n)|^[-+]oid sha256:", re.MULTILINE)
_GIT_CRYPT = b"\0GITCRYPT\0"


class _Pair(NamedTuple):
    """A file before and after, by its path from the project root. An added or a deleted one has only one side."""

    old: TreeEntry | None
    new: TreeEntry | None

    @property
    def sides(self) -> list[TreeEntry]:
        return [side for side in self if side]

    @property
    def path(self) -> str:
        return self.sides[-1].path

    @property
    def status(self) -> Literal["added", "modified", "deleted", "renamed"]:
        if self.old and self.new:
            return "modified" if self.old.path == self.new.path else "renamed"
        return "added" if self.new else "deleted"

    @property
    def changes_kind(self) -> bool:
        """Whether a file became a link or a submodule, or the reverse. Git shows that as two patches."""
        return len({side.mode[:2] for side in self.sides}) > 1


def diff(
    project: Project, base: str, head: str, *, exclude: Sequence[str] = (), paths: Sequence[str] = ()
) -> list[FileChange]:
    """The changed files between two commits.

    They are compared in a private repository, so no attribute or diff driver of the change can hide part of it.
    """
    changes, size = [], 0
    with open_objects(project) as objects:
        objects.tree(head)  # borrows the objects of its submodules
        exclusions = Exclusions(objects, base, exclude, paths)
        with Blobs(objects) as blobs:
            for change in _Comparison(objects, blobs, exclusions).changes(base, head):
                changes.append(change)
                if (size := size + len(change.patch)) > DIFF_LIMIT:
                    largest = one_line(max(changes, key=lambda each: len(each.patch)).path, 200)
                    fix = f"Take it in smaller ranges of commits, or put large files such as {largest} in `exclude`."
                    raise Refused("The diff is over the limit of 20 MB.", fix)
    return changes


class _Comparison:
    def __init__(self, objects: Objects, blobs: Blobs, exclusions: Exclusions) -> None:
        self._objects, self._blobs, self._exclusions = objects, blobs, exclusions
        self._git = objects.git

    def changes(self, base: str, head: str, folder: str = "") -> Iterator[FileChange]:
        """The changed files.

        `folder` is the way from the top of the repository to the submodule whose commits these are.
        """
        pairs = list(self._pairs(base, head, folder))
        sides = [side for pair in pairs for side in pair.sides]
        ruled_out = self._exclusions.of({side.path for side in sides}, {s.path for s in sides if s.mode == SUBMODULE})
        for pair, patch in self._with_patches(pairs, base, head):
            old, new = pair
            if all(side.path in ruled_out for side in pair.sides):  # so that a rename hides nothing
                yield _change(pair, ruled_out[pair.path])
            elif new and new.mode == SUBMODULE and not (old and old.oid == new.oid):
                yield from self._submodule(pair, new, patch)
            elif old and old.path in ruled_out:
                yield _change(pair, self._read_again(_Pair(None, new)))
            else:
                yield _change(pair, self._hunks(pair, patch))

    def _pairs(self, base: str, head: str, folder: str) -> Iterator[_Pair]:
        def side(mode: str, oid: str, path: str) -> TreeEntry | None:
            return TreeEntry(mode, oid, self._objects.from_root(folder + path)) if int(mode) else None

        listed = self._git.maybe(*_COMPARE, "--raw", "-z", base, head)
        if listed is None:
            raise _cannot_compare()
        fields = iter(listed.split("\0")[:-1])
        for facts in fields:
            old_mode, new_mode, old_oid, new_oid, status = facts.removeprefix(":").split()
            old_path = next(fields)
            new_path = next(fields) if status.startswith("R") else old_path
            yield _Pair(side(old_mode, old_oid, old_path), side(new_mode, new_oid, new_path))

    def _with_patches(self, pairs: Sequence[_Pair], base: str, head: str) -> Iterator[tuple[_Pair, bytes]]:
        patches = self._patches(base, head)
        for pair in pairs:
            yield pair, next(patches) + (next(patches) if pair.changes_kind else b"")

    def _patches(self, base: str, head: str) -> Iterator[bytes]:
        """Yield the patches one at a time, since those that are left out may be of any size."""
        git = self._git.using(_CALL_LARGE_FILES_BINARY)
        lines: list[bytes] = []
        with git.start(*_COMPARE, "--patch", _CONTEXT, base, head, stderr=subprocess.DEVNULL) as process:
            for line in process.stdout or ():
                if lines and line.startswith(b"diff --git "):
                    yield b"".join(lines)
                    lines.clear()
                lines.append(line)
        if process.returncode:
            raise _cannot_compare()
        yield b"".join(lines)

    def _submodule(self, pair: _Pair, new: TreeEntry, patch: bytes) -> Iterator[FileChange]:
        """The move of its pointer, and all that changed inside it. A nested repository is a new submodule."""
        before = pair.old.oid if pair.old and pair.old.mode == SUBMODULE else self._git("mktree")
        if not (self._objects.has(before) and self._objects.has(new.oid)):
            yield _change(pair, Omission.NOT_FETCHED)
            return
        yield _change(pair, self._hunks(pair, patch))
        yield from self.changes(before, new.oid, f"{self._objects.from_top(new.path)}/")

    def _hunks(self, pair: _Pair, patch: bytes) -> str | Omission:
        text = patch.decode(errors="replace")
        if pair.changes_kind or "\ufffd" in text or _NOT_AS_READ.search(patch):
            return self._read_again(pair)
        return _without_header(text).replace("\r\n", "\n")

    def _read_again(self, pair: _Pair) -> str | Omission:
        """The hunks between the two texts, read as citations are checked against them."""
        before = self._text(pair.old, was_text=False)
        if pair.new is None and isinstance(before, Omission):
            return before if before in (Omission.BINARY, Omission.ENCRYPTED) else ""  # that it is gone says it all
        before = "" if isinstance(before, Omission) else before
        after = self._text(pair.new, was_text=bool(before))
        if isinstance(after, Omission):
            return after
        return self._hunks_between(before, after) or "Its text is the same, but not its encoding or stray bytes.\n"

    def _text(self, side: TreeEntry | None, *, was_text: bool) -> str | Omission:
        if side is None:
            return ""
        if side.mode == SUBMODULE:
            return f"Subproject commit {side.oid}\n"
        content = self._blobs.read(side.oid, LARGEST_NEW_FILE + 1)
        if content is None:
            raise _cannot_compare()
        if digest := lfs.pointed_to(content):
            if not (file := lfs.stored(digest, self._objects.lenders)):
                return not_fetched(side.path)
            with file.open("rb") as stream:
                content = stream.read(LARGEST_NEW_FILE + 1)
        if content.startswith(_GIT_CRYPT):
            return Omission.ENCRYPTED
        if reason := why_no_text(side.path, content, was_text=was_text):
            return reason
        if len(content) > LARGEST_NEW_FILE:
            return Omission.LARGE_BUNDLE if is_large_bundle(side.path, len(content)) else Omission.TOO_LARGE
        return re.sub("\0+", "\ufffd", decode_source(content))

    def _hunks_between(self, before: str, after: str) -> str:
        files = [self._objects.git_dir / "before", self._objects.git_dir / "after"]
        for file, text in zip(files, (before, after), strict=True):
            file.write_bytes(text.encode())
        with self._git.start("diff", "--no-index", "--text", _CONTEXT, *files) as process:
            patch, _ = process.communicate()
        if bool(patch) != (before != after) or process.returncode not in (0, 1):
            raise _cannot_compare()
        return _without_header(patch.decode(errors="replace"))


def _change(pair: _Pair, shown: str | Omission) -> FileChange:
    change = FileChange(
        path=pair.path, status=pair.status, old_path=pair.sides[0].path if pair.status == "renamed" else None
    )
    if isinstance(shown, Omission):
        return replace(change, left_out=shown, binary=shown is Omission.BINARY)
    if is_large_bundle(pair.path, len(shown)):
        return replace(change, left_out=Omission.LARGE_BUNDLE)
    if all(side.path.startswith("../") for side in pair.sides):  # agents can cite nothing there
        return replace(change, left_out=Omission.OUTSIDE_PROJECT)
    return replace(change, added=shown.count("\n+"), removed=shown.count("\n-"), patch=_header(pair, shown) + shown)


def _header(pair: _Pair, hunks: str) -> str:
    """A patch's header as git writes it, but with paths from the project root."""
    old, new = pair
    was, now = (path if path.isprintable() else repr(path) for path in (pair.sides[0].path, pair.path))
    lines = [f"diff --git a/{was} b/{now}"]
    if not (old and new):
        lines.append(f"{'new' if new else 'deleted'} file mode {pair.sides[0].mode}")
    elif old.mode != new.mode:
        lines += [f"old mode {old.mode}", f"new mode {new.mode}"]
    else:
        lines.append(f"index {old.oid[:7]}..{new.oid[:7]} {new.mode}")
    if was != now:
        lines += [f"rename from {was}", f"rename to {now}"]
    if hunks:
        lines += [f"--- a/{was}" if old else "--- /dev/null", f"+++ b/{now}" if new else "+++ /dev/null"]
    return "".join(f"{line}\n" for line in lines)


def _without_header(patch: str) -> str:
    _, start, rest = patch.partition("\n@@ ")
    return start.removeprefix("\n") + rest


def _cannot_compare() -> Failed:
    return Failed("Git could not compare the two commits.", "If this is a partial clone, fetch their files first.")
