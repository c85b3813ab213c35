"""Work that is not committed: listing it, and making a commit of it, with the checkout left as it was."""

import os
import re
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from okstra.model.errors import Refused
from okstra.store.layout import Project, okstra_home
from okstra.store.project import SHARED_FILES, SHARED_FOLDERS
from okstra.text import first_few
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git import SUBMODULE, Git, lfs, nul_separated, quoted, readable, submodules_in
from okstra.workspace.git.filters import Filters, filters_of, read_filters
from okstra.workspace.git.objects import Blobs, open_objects
from okstra.workspace.git.repository import Repository, nested_repository
from okstra.workspace.git.withheld import HEAD_BYTES, holds_credentials, with_originals
from okstra.workspace.git.working_tree import LARGEST_NEW_FILE

SAME_EVERY_TIME = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "Okstra"), ("EMAIL", "okstra@localhost"), ("DATE", "946684800 +0000"))
}
_RUN_DATA = re.compile(rf"(^|/)\.okstra/(?!({'|'.join(SHARED_FILES + SHARED_FOLDERS)})(/|$))")
_OWN_INDEX = {"core.splitIndex": "false", "core.untrackedCache": "false", "core.safecrlf": "false"}
DURABLE = {"core.fsync": "loose-object", "core.fsyncMethod": "batch"}


class _ChangedPath(NamedTuple):
    path: str
    staged: bool = False
    edited: bool = True
    """The file differs from the index."""
    new: bool = False
    """Git has not been told of it."""
    added: bool = False
    removed: bool = False
    """It was taken out of the index."""
    opening: bytes | None = None
    """How an added file begins in the index, if that is what is taken."""


@dataclass(frozen=True)
class UncommittedWork:
    """How a checkout differs from its HEAD."""

    repository: Repository
    git: Git
    index: Path
    head: str | None
    changes: list[_ChangedPath]
    nested: dict[str, "UncommittedWork"]
    """Submodules and other repositories inside it that are new, moved or changed."""
    left_out: list[str]
    run_data: list[str]
    """Okstra's own files that someone has staged."""
    secret: set[_ChangedPath]
    """Changes that no agent may see. They are not among `changes`."""
    withheld: list[str]
    """Their paths, with those in the repositories inside it."""

    @property
    def paths(self) -> list[str]:
        return sorted({change.path for change in self.changes} | set(self.nested))

    @property
    def unseen(self) -> int:
        return len(self.left_out) + sum(work.unseen for work in self.nested.values())


def find_work(repository: Repository, head: str | None) -> UncommittedWork:
    """All that is staged, edited or new."""
    index = repository.git_dir / "index"
    git, filters = _without_filters(repository, index)
    listed = _status(git)
    run_data = {change.path for change in listed if change.added and _RUN_DATA.search(change.path)}
    home = _okstras_home_within(repository.top)
    changes = [change for change in listed if not (change.path in run_data or _is_okstras(change, home))]
    inner = _nested_work(repository, git, changes)
    changed = {change.path.rstrip("/") for change in changes}
    nested = {path: work for path, work in inner.items() if work.paths or (work.head and path in changed)}
    changes = [change for change in changes if not (change.path in nested or change.path.endswith("/"))]
    filter_of = filters_of(git, [change.path for change in changes])
    touched = _only_touched(git, changes, filter_of)
    secret = _secret(git, changes, _guarded(git, head, changes, filters, filter_of))
    changes = [change for change in changes if change.path not in touched and change not in secret]
    left_out = {change.path for change in changes if not _can_take(change, repository.top)}
    taken = [change for change in changes if change.path not in left_out]
    withheld = [change.path for change in secret]
    withheld += [f"{path}/{name}" for path, work in inner.items() for name in work.withheld]
    return UncommittedWork(
        repository, git, index, head, taken, nested, sorted(left_out), sorted(run_data), secret, sorted(withheld)
    )


def find_staged(repository: Repository, head: str | None) -> UncommittedWork:
    """What `git commit` would record, whatever the files on disk hold."""
    index = repository.index()
    git, filters = _without_filters(repository, index)
    listed = _staged(repository, git, head or repository.empty_tree)
    run_data = {change.path for change in listed if change.added and _RUN_DATA.search(change.path)}
    changes = [change for change in listed if change.path not in run_data]
    filter_of = filters_of(git, [change.path for change in changes])
    secret = _secret(git, changes, _guarded(git, head, changes, filters, filter_of))
    taken, withheld = [change for change in changes if change not in secret], sorted(each.path for each in secret)
    return UncommittedWork(repository, git, index, head, taken, {}, [], sorted(run_data), secret, withheld)


def _without_filters(repository: Repository, index: Path) -> tuple[Git, Filters]:
    git = repository.git.using(GIT_DIR=repository.git_dir, GIT_WORK_TREE=repository.top, GIT_INDEX_FILE=index)
    filters = read_filters(git)
    return git.using(filters.switched_off()), filters


def _staged(repository: Repository, git: Git, base: str) -> list[_ChangedPath]:
    options = ("--cached", "-z", "--no-renames", "--ita-invisible-in-index", "--ignore-submodules=none")
    fields = git.fields("diff-index", *options, base, "--")
    rows = [(*facts.split()[3:], path) for facts, path in zip(fields[::2], fields[1::2], strict=True)]
    if unmerged := [readable(path) for _, state, path in rows if state == "U"]:
        raise Refused(
            f"The index has unresolved conflicts: {first_few(unmerged)}.", "Resolve them, and `git add` them."
        )
    with open_objects(Project(repository.top, repository.top.name)) as objects, Blobs(objects) as blobs:
        openings = {path: blobs.read(oid, HEAD_BYTES) or b"" for oid, state, path in rows if state == "A"}
    return [_change(f"{state} ", path)._replace(opening=openings.get(path)) for _, state, path in rows]


def _status(git: Git) -> list[_ChangedPath]:
    rows = git.fields(
        "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"
    )
    return [_change(row[:2], row[3:]) for row in rows]


def _change(state: str, path: str) -> _ChangedPath:
    staged, edited = state[0] not in " ?", state[1] != " "
    return _ChangedPath(path, staged, edited, new=state == "??", added="A" in state, removed=state == "D ")


def _is_okstras(change: _ChangedPath, home: str | None) -> bool:
    return change.new and (".okstra" in change.path.split("/") or bool(home and change.path.startswith(home)))


def _okstras_home_within(top: Path) -> str | None:
    """Okstra's home, if it lies within the checkout, as CI often has it. A checkout may also lie within the home."""
    return f"{okstra_home().relative_to(top).as_posix()}/" if top in okstra_home().parents else None


def _only_touched(git: Git, changes: list[_ChangedPath], filter_of: dict[str, str]) -> set[str]:
    """The LFS files with only a new time stamp, which git takes for changed while its filter is off."""
    unstaged = (change.path for change in changes if not (change.new or change.staged))
    return lfs.unchanged(git, {path for path in unstaged if filter_of.get(path) == "lfs"})


def _guarded(
    git: Git, head: str | None, changes: list[_ChangedPath], filters: Filters, filter_of: dict[str, str]
) -> set[str]:
    """The paths that a filter keeps secret, with their copies and their new names."""
    filtered = _filtered(git, head, changes, filters, filter_of)
    return filtered | _copied_out(git, changes, filters) | _moved_out(git, head, changes, filtered)


def _filtered(
    git: Git, head: str | None, changes: list[_ChangedPath], filters: Filters, filter_of: dict[str, str]
) -> set[str]:
    """The paths whose filter may guard a secret, by today's rules or by those that an edit has just taken away."""
    named = list(filter_of.items())
    paths = [change.path for change in changes]
    if head and any(path.endswith(".gitattributes") for path in paths):
        with scratch_folder() as scratch:
            committed = git.using(_OWN_INDEX | {"index.sparse": "false"}, GIT_INDEX_FILE=scratch / "index")
            committed("read-tree", head)
            named += filters_of(committed, paths, "--cached").items()
    return {path for path, name in named if filters.may_hide(name, path)}


def _copied_out(git: Git, changes: list[_ChangedPath], filters: Filters) -> set[str]:
    """Backups of guarded files, such as `db.conf~`, which the rule for `*.conf` does not cover."""
    new = (change.path for change in changes if change.new or change.added)
    copies = [(path, original) for path in new for original in with_originals(path) - {path}]
    filter_of = filters_of(git, {original for _, original in copies})
    return {path for path, was in copies if was in filter_of and filters.may_hide(filter_of[was], was)}


def _moved_out(git: Git, head: str | None, changes: list[_ChangedPath], filtered: set[str]) -> set[str]:
    """Guarded files under a new name that no filter covers, where they lie in the clear."""
    removed = {change.path for change in changes if change.removed}
    gone = {path for path in filtered if path in removed or not os.path.lexists(git.cwd / path)}
    if not (head and gone):
        return set()
    names = {Path(path).name for path in gone}
    committed = (row.split(maxsplit=2)[2].split("\t", 1) for row in git.fields("ls-tree", "-r", "-z", head))
    blobs = {blob for blob, path in committed if path in gone}
    one_per_filter = {name: path for path, name in filters_of(git, gone).items()}.values()

    def was_guarded(path: str) -> bool:
        staged = git.maybe("rev-parse", "--verify", f":0:{path}")
        files = [path] if (git.cwd / path).is_file() else []
        encrypted = (git.maybe("hash-object", f"--path={old}", "--", new) for old in one_per_filter for new in files)
        return staged in blobs or not blobs.isdisjoint(encrypted)

    new = {change.path for change in changes if change.new or change.added} - filtered
    return {path for path in new if Path(path).name in names or was_guarded(path)}


def _secret(git: Git, changes: list[_ChangedPath], filtered: set[str]) -> set[_ChangedPath]:
    """The changes to withhold.

    Deleting a secret gives nothing away. A file that was committed in the clear is code, whatever its name.
    """

    def is_secret(change: _ChangedPath) -> bool:
        file = f"{git.cwd}/{change.path}"
        guarded = change.path in filtered or ((change.new or change.added) and holds_credentials(file, change.opening))
        return guarded and (os.path.lexists(file) if change.edited else not change.removed)

    return set(filter(is_secret, changes))


def _can_take(change: _ChangedPath, top: Path) -> bool:
    file = f"{top}/{change.path}"  # no Path: every run of a batch comes here for each of its uncommitted briefs
    try:
        facts = os.lstat(file)
    except OSError:
        return True
    if not (change.edited and stat.S_ISREG(facts.st_mode)):
        return True
    return os.access(file, os.R_OK) and not (change.new and facts.st_size > LARGEST_NEW_FILE)


def _nested_work(repository: Repository, git: Git, changes: list[_ChangedPath]) -> dict[str, UncommittedWork]:
    changed = {change.path.rstrip("/") for change in changes if not change.new or change.path.endswith("/")}
    found = {}
    for path in sorted(changed | _submodule_paths(git)):
        inner = nested_repository(repository.top / path)
        if inner and inner.common_dir != repository.common_dir:  # not one of its own linked worktrees
            found[path] = find_work(inner, inner.find("HEAD"))
    return found


def _submodule_paths(git: Git) -> set[str]:
    return submodules_in(git.fields("ls-files", "-z", "--stage")) if (git.cwd / ".gitmodules").exists() else set()


def commit_work(work: UncommittedWork, store: Path, parent: str | None) -> str:
    """A commit of that work, written to `store`. The same content always gets the same id."""
    if parent and parent == work.head and not work.paths:
        return parent
    with scratch_folder() as scratch:
        git = _writing_to(store, work, scratch / "index")
        _stage(git, work, store)
        tree = git("write-tree", "--missing-ok")
        if parent and tree == git("rev-parse", f"{parent}^{{tree}}"):
            return parent
        commit = git(
            "commit-tree", "--no-gpg-sign", *(["-p", parent] if parent else []), "-m", "Uncommitted work", tree
        )
        _keep_borrowed(git, commit, parent)
        return commit


def _writing_to(store: Path, work: UncommittedWork, index: Path) -> Git:
    if work.index.exists():
        shutil.copy2(work.index, index)  # with its time stamp, by which git knows which entries to doubt
    places: dict[str, str | Path] = {
        "GIT_INDEX_FILE": index,
        "GIT_OBJECT_DIRECTORY": store,
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": quoted(work.repository.common_dir / "objects"),
    }
    return work.git.using(_OWN_INDEX | DURABLE | {"i18n.commitEncoding": "UTF-8"}, **places, **SAME_EVERY_TIME)


def _stage(git: Git, work: UncommittedWork, store: Path) -> None:
    git.feed("update-index", "--force-remove", paths=work.run_data)
    _unstage(git, work.head, {change.path for change in work.secret if change.staged})
    git.stage([change.path for change in work.changes if change.edited])
    for path, inner in work.nested.items():
        if inner.repository.object_format == work.repository.object_format:
            commit = commit_work(inner, store, inner.head)
            git("update-index", "--add", "--replace", "--cacheinfo", SUBMODULE, commit, path)


def _unstage(git: Git, head: str | None, paths: set[str]) -> None:
    git.feed("update-index", "--force-remove", paths=paths)
    if head and paths:
        rows = (row for row in git.fields("ls-tree", "-r", "-z", head) if row.partition("\t")[2] in paths)
        git("update-index", "-z", "--index-info", stdin=nul_separated(rows))


def _keep_borrowed(git: Git, commit: str, parent: str | None) -> None:
    """Copy what only the user's index refers to, which their next `git gc` may drop."""
    if parent:
        pack = git.raw("pack-objects", "--revs", "--stdout", "--quiet", "--window=0", stdin=f"{commit}\n^{parent}\n")
        git.using(GIT_ALTERNATE_OBJECT_DIRECTORIES="")("unpack-objects", "-q", stdin=pack)
