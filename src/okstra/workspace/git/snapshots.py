"""Pinning the code that a run looks at, and reading it back."""

import posixpath
import threading
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from okstra.model.base import replace
from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.store.files import decode_source, write_file
from okstra.store.layout import Project
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git import LINK, SUBMODULE, lfs, readable
from okstra.workspace.git.objects import Blobs, TreeEntry, has_planted_objects, open_objects, snapshot_objects
from okstra.workspace.git.repository import Repository, find_repository
from okstra.workspace.git.uncommitted import UncommittedWork, commit_work, find_staged, find_work
from okstra.workspace.git.working_tree import LARGEST_NEW_FILE

# A folder without git seldom has a .gitignore either.
NEVER_SOURCE = ("node_modules/", ".venv/", "venv/", "__pycache__/", ".*_cache/", ".tox/", ".DS_Store", ".env/")
_LONGEST_CHAIN_OF_LINKS = 40


def take_snapshot(project: Project, *, base_ref: str | None, uncommitted: bool, brief: str | None = None) -> Snapshot:
    """`base_ref`, or else HEAD; with `uncommitted`, the checkout as it stands. The file `brief` is seen either way."""
    repository = find_repository(project.root)
    if not repository:
        _refuse_ref_without_git(project, base_ref)
        with _survey_folder(project) as (snapshot, work):
            return replace(snapshot, commit=commit_work(work, own_store(project), None))
    snapshot, work = _survey(repository, base_ref, uncommitted, brief)
    if not snapshot.uncommitted:
        return snapshot
    return _stored(project, snapshot, work)


def snapshot_of_work(project: Project, repository: Repository, *, staged: bool) -> Snapshot:
    """The checkout as it stands, or only its index. Before the first commit, it has no base."""
    head = repository.find("HEAD")
    work = (find_staged if staged else find_work)(repository, head)
    withheld = _from_root(work.withheld, repository)
    snapshot = Snapshot(commit=head or "", base_commit=head, branch=repository.branch(), withheld=withheld)
    if head and repository.prefix and not any(path.startswith(repository.prefix) for path in work.paths):
        _refuse_absent_root(repository, head)
    return _stored(project, snapshot, work) if work.paths or not head else snapshot


def _stored(project: Project, snapshot: Snapshot, work: UncommittedWork) -> Snapshot:
    commit, base = commit_work(work, own_store(project), work.head), work.head or work.repository.empty_tree
    with open_objects(project) as objects:  # an edit can undo what was staged, so ask what really differs
        differing = objects.git.fields("diff-tree", "-r", "-z", "--name-only", base, commit)
    return replace(snapshot, commit=commit, uncommitted=_from_root(differing, work.repository))


def preview_snapshot(
    project: Project, *, base_ref: str | None, uncommitted: bool, brief: str | None = None
) -> Snapshot:
    """The same refusals and counts, with nothing written. Its `commit` is the base, or empty without git."""
    if repository := find_repository(project.root):
        return _survey(repository, base_ref, uncommitted, brief)[0]
    _refuse_ref_without_git(project, base_ref)
    with _survey_folder(project) as (snapshot, _):
        return snapshot


@dataclass(frozen=True)
class _Aside(Project):
    scratch: Path

    @property
    def folder(self) -> Path:
        return self.scratch


@contextmanager
def aside(project: Project) -> Iterator[Project]:
    """The project with a throw-away `.okstra/`, so that uncommitted work can be looked at without a trace."""
    with scratch_folder() as scratch:
        yield _Aside(project.root, project.id, scratch)


@contextmanager
def previewed_files(project: Project, preview: Snapshot) -> Iterator["SnapshotFiles"]:
    """The files that a run would see, which the checkout does not tell: it holds secrets, and in the clear."""
    with aside(project) as elsewhere:
        is_stored = preview.base_commit and not preview.uncommitted
        snapshot = preview if is_stored else take_snapshot(elsewhere, base_ref=None, uncommitted=True)
        with SnapshotFiles(elsewhere, snapshot.commit) as files:
            yield files


def _survey(
    repository: Repository, base_ref: str | None, uncommitted: bool, brief: str | None
) -> tuple[Snapshot, UncommittedWork]:
    base = repository.resolve(base_ref)
    head = repository.find("HEAD") if base_ref else base
    work = find_work(repository, head)
    seen = work.paths if uncommitted else []
    if seen and base != head:
        raise Refused(
            f"Your uncommitted work lies on HEAD, and {base_ref} is another commit.",
            "Leave out either --base-ref or --uncommitted.",
        )
    if repository.prefix and not any(path.startswith(repository.prefix) for path in seen):
        _refuse_absent_root(repository, base)
    snapshot = Snapshot(
        commit=base,
        base_commit=base,
        branch=repository.branch() if base == head else None,
        uncommitted=_from_root(seen, repository),
        unseen=len(set(work.paths) - {*seen, brief and repository.prefix + brief}) + work.unseen,
        withheld=_from_root(work.withheld, repository) if uncommitted and base == head else [],
    )
    return snapshot, work


def own_store(project: Project) -> Path:
    store = snapshot_objects(project)
    if has_planted_objects(project):
        raise Refused(
            f"{store} came with the repository, so okstra cannot keep work in it.", "Remove it with git rm -r."
        )
    if not (store / ".gitignore").exists():
        write_file(store / ".gitignore", "*\n", sync=False)
    return store


def _from_root(paths: list[str], repository: Repository) -> list[str]:
    return [readable(posixpath.relpath(path, repository.prefix) if repository.prefix else path) for path in paths]


def _refuse_absent_root(repository: Repository, commit: str) -> None:
    if repository.git.maybe("cat-file", "-e", f"{commit}:{repository.prefix}") is None:
        raise Refused(
            f"Commit {commit[:12]} has no folder {repository.prefix}, which is the project root.",
            "Commit the folder, or pass --uncommitted.",
        )


def _refuse_ref_without_git(project: Project, base_ref: str | None) -> None:
    if base_ref:
        raise Refused(f"{project.root} is not a git repository, so it has no {base_ref!r}.", "Leave out --base-ref.")


@contextmanager
def _survey_folder(project: Project) -> Iterator[tuple[Snapshot, UncommittedWork]]:
    with open_objects(project) as objects:
        (objects.git_dir / "info/exclude").write_text("\n".join(NEVER_SOURCE))
        (objects.git_dir / "objects/info/alternates").unlink()
        work = find_work(Repository(project.root.resolve(), objects.git_dir, objects.git_dir, "sha1"), None)
        withheld = _from_root(work.withheld, work.repository)
        yield Snapshot(commit="", base_commit=None, unseen=work.unseen, withheld=withheld), work


class SnapshotFiles:
    """The files of a commit, below the project root. They come from git's objects, which no worker can change."""

    def __init__(self, project: Project, commit: str) -> None:
        self._commit = commit
        self._open = ExitStack()
        self._objects = self._open.enter_context(open_objects(project))
        self._blobs = self._open.enter_context(Blobs(self._objects))
        self._turn = threading.RLock()  # the files are listed and read from several threads

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def paths(self) -> Collection[str]:
        with self._turn:
            return self._paths

    @property
    def prefix(self) -> str:
        """The way from the top of the repository to the project root."""
        return self._objects.prefix

    def text(self, path: str) -> str | None:
        return self.text_from_top(self.prefix + path)

    def text_from_top(self, path: str) -> str | None:
        """Read any file of the repository, even one beside or above the project."""
        content = self._content(path)
        return None if content is None else decode_source(content)

    def content(self, path: str) -> bytes | None:
        return self._content(self.prefix + path)

    def _content(self, path: str) -> bytes | None:
        with self._turn:
            entry = self._follow(path)
        content = self._blob(entry.oid) if entry else None
        digest = lfs.pointed_to(content) if content else None
        large = lfs.stored(digest, self._objects.lenders) if digest else None
        return large.read_bytes() if large and large.stat().st_size <= LARGEST_NEW_FILE else content

    def blob_id(self, path: str) -> str | None:
        """Git's id of a file's content. None for a link."""
        with self._turn:
            entry = self._entries.get(self._objects.prefix + path)
        return entry.oid if entry and entry.mode != LINK else None

    def is_link(self, path: str) -> bool:
        with self._turn:
            entry = self._entries.get(self._objects.prefix + path)
        return entry is not None and entry.mode == LINK

    @cached_property
    def _at_the_top(self) -> dict[str, TreeEntry]:
        return {readable(entry.path): entry for entry in self._objects.entries(self._commit, recursive=False)}

    @cached_property
    def _entries(self) -> dict[str, TreeEntry]:
        entries = self._objects.entries(self._objects.tree(self._commit).oid)
        return {readable(entry.path): entry for entry in entries if entry.mode != SUBMODULE}

    @cached_property
    def _paths(self) -> Collection[str]:
        prefix = self._objects.prefix
        return dict.fromkeys(path.removeprefix(prefix) for path in self._entries if path.startswith(prefix)).keys()

    def _follow(self, path: str) -> TreeEntry | None:
        """Links are followed within the commit, so one that leads out of it leads nowhere."""
        top = self._at_the_top.get(path.partition("/")[0])
        if top is None or top.mode.startswith("100"):  # a run's first reads, which need not wait for a whole listing
            return None if "/" in path else top
        for _ in range(_LONGEST_CHAIN_OF_LINKS):
            entry = self._first_entry_along(path)
            if not entry or entry.mode != LINK:
                return self._entries.get(path)
            link = readable(entry.path)
            target = (self._blob(entry.oid) or b"/").decode(errors="replace")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(link), target) + path.removeprefix(link))
        return None

    def _first_entry_along(self, path: str) -> TreeEntry | None:
        while path.strip("/") and path not in self._entries:
            path = posixpath.dirname(path)
        return self._entries.get(path)

    def _blob(self, oid: str) -> bytes | None:
        with self._turn:
            return self._blobs.read(oid)
