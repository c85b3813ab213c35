"""What of a change the agents do not get: by the user's own rules, as no text, or because no snapshot holds it."""

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from okstra.model.code import Snapshot
from okstra.model.diff import Omission, unreadable
from okstra.store.files import decode_source
from okstra.store.layout import Project
from okstra.workspace.git import Git, GitFailed, lfs, nul_separated, quoted, submodules_in
from okstra.workspace.git.objects import Objects, open_objects
from okstra.workspace.git.repository import Repository, nested_repository
from okstra.workspace.git.uncommitted import find_work

_SAMPLE = 8000  # bytes from each end of a file
_PADDING = bytes(8)  # a multiple of four, so that what follows it in UTF-16 or UTF-32 stays aligned
_UP = "<up>/"  # git matches no path that leaves its work tree


class Exclusions:
    """The user's rules: `--path`, the setting `exclude`, and `linguist-generated` as the base commit has it."""

    def __init__(self, objects: Objects, base: str, exclude: Sequence[str], paths: Sequence[str]) -> None:
        patterns = objects.git_dir / "exclude"
        patterns.write_text("\n".join(exclude).replace("../", _UP), encoding="utf-8")
        self._git = objects.indexed(objects.tree(base).oid).using({"core.excludesFile": str(patterns)})
        self._objects, self._paths = objects, paths

    def of(self, paths: Collection[str], submodules: Collection[str] = ()) -> dict[str, Omission]:
        """The rule that leaves out each of these paths, for those that one does."""
        return {
            **dict.fromkeys(self._generated(paths), Omission.GENERATED),
            **dict.fromkeys(self._excluded(paths, submodules), Omission.EXCLUDED),
            **{path: Omission.OUTSIDE_PATH for path in paths if not self._is_wanted(path, path in submodules)},
        }

    def _is_wanted(self, path: str, is_folder: bool) -> bool:
        return not self._paths or any(
            (wanted == "." and not path.startswith("../"))
            or f"{path}/".startswith(f"{wanted}/")
            or (is_folder and wanted.startswith(f"{path}/"))
            for wanted in self._paths
        )

    def _excluded(self, paths: Collection[str], folders: Collection[str]) -> list[str]:
        asked = {f"./{path.replace('../', _UP)}{'/' * (path in folders)}": path for path in paths}
        try:
            matched = self._git.fields("check-ignore", "--no-index", "-z", "--stdin", stdin=nul_separated(asked))
        except GitFailed as error:
            if error.code != 1:  # that none matches
                raise
            matched = []
        return [asked[each] for each in matched]

    def _generated(self, paths: Collection[str]) -> list[str]:
        listed = nul_separated([self._objects.from_top(path) for path in paths])
        values = self._git.fields("check-attr", "--cached", "-z", "--stdin", "linguist-generated", stdin=listed)[2::3]
        return [path for path, value in zip(paths, values, strict=True) if value in ("set", "true")]


def why_no_text(path: str, content: bytes, *, was_text: bool = False) -> Omission | None:
    if b"\0" not in content:
        return None
    content = content.replace(_PADDING, b"")
    ending = max(_SAMPLE, (len(content) - _SAMPLE) // 4 * 4)
    return unreadable(path, decode_source(content[:_SAMPLE] + content[ending:]), was_text=was_text)


def beside_the_snapshot(
    project: Project, snapshot: Snapshot, base: str, *, exclude: Sequence[str], paths: Sequence[str], staged: bool
) -> dict[str, Omission]:
    """The uncommitted changes that a snapshot of the checkout, or of its index, does not hold, and why not."""
    with open_objects(project) as objects:
        assert objects.repository
        if staged:
            found = dict.fromkeys(snapshot.withheld, Omission.ENCRYPTED)
        else:
            found = {objects.from_root(path): why for path, why in _not_taken(objects.repository)}
            found |= {path: _kind_of_secret(project.root / path) for path in snapshot.withheld}
        return found and found | Exclusions(objects, base, exclude, paths).of(found)


def _not_taken(repository: Repository) -> Iterator[tuple[str, Omission]]:
    work = find_work(repository, repository.find("HEAD"))
    index = work.git.index_rows("-v", "--stage")
    yield from ((path, _why_not_taken(repository.top / path)) for path in work.left_out)
    yield from ((path, Omission.HIDDEN) for path in _hidden_edits(work.git, index))
    for path in sorted({*work.nested, *submodules_in(row[2:] for row in index)}):
        inner = nested_repository(repository.top / path)
        if inner and inner.object_format != repository.object_format:
            yield path, Omission.UNREADABLE
        elif inner:
            yield from ((f"{path}/{name}", why) for name, why in _not_taken(inner))


def _why_not_taken(file: Path) -> Omission:
    try:
        with file.open("rb") as content:
            return why_no_text(file.name, content.read(2 * _SAMPLE)) or Omission.TOO_LARGE
    except OSError:
        return Omission.UNREADABLE


def _hidden_edits(git: Git, index: Sequence[str]) -> list[str]:
    """Changed files that are marked assume-unchanged (a small letter) or skip-worktree (S), as `ls-files -v` tells."""
    rows = (row.split("\t", 1) for row in index if (row[0].islower() or row[0] == "S") and row[2:5] == "100")
    marked = {path: facts.split() for facts, path in rows}
    present = [path for path in marked if os.access(git.cwd / path, os.R_OK) and (git.cwd / path).is_file()]
    listed = "".join(f"{quoted(path)}\n" for path in present)
    now = dict(zip(present, git("hash-object", "--stdin-paths", stdin=listed).split(), strict=True))
    # A file that a sparse checkout does not have is no change.
    differing = {path for path, (mark, _, oid, _) in marked.items() if now.get(path, mark in "Ss" and oid) != oid}
    return sorted(differing - lfs.unchanged(git, differing))


def _kind_of_secret(file: Path) -> Omission:
    """Why a secret file is left out.

    One that git was never told of, and would not encrypt, is no part of the change.
    """
    plain = f":(attr:!filter,literal){file.name}"
    untracked = file.parent.is_dir() and Git(file.parent).maybe("ls-files", "--others", "--", plain)
    return Omission.SECRET if untracked else Omission.ENCRYPTED
