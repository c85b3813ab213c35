"""Private repositories that borrow the user's objects, and so have no remote, hook or setting of theirs."""

import os
import posixpath
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from okstra.model.errors import Refused
from okstra.store.layout import Project
from okstra.workspace.folders import remove, scratch_folder
from okstra.workspace.git import SUBMODULE, Git, GitFailed, readable, tracked_under
from okstra.workspace.git.repository import Repository, find_repository, nested_repository

_CHUNK = 1 << 20
_NO_SETTINGS = {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


def snapshot_objects(project: Project) -> Path:
    """The folder of uncommitted work. It is kept with the project, so that runs can be resumed after a move."""
    return project.folder / "objects"


def has_planted_objects(project: Project) -> bool:
    """Whether objects came with the repository. Git believes their names, so they could replace real code."""
    return snapshot_objects(project).exists() and bool(
        tracked_under(project.root, ".okstra/objects") or (project.folder / ".git").exists()
    )


def private_git(git_dir: Path) -> Git:
    return Git(git_dir, {"GIT_DIR": git_dir, **_NO_SETTINGS}, {"core.attributesFile": os.devnull})


class TreeEntry(NamedTuple):
    mode: str
    oid: str
    path: str


@dataclass(frozen=True)
class Tree:
    """A commit's files, with those of its submodules in their places."""

    oid: str
    submodules: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """Submodules whose commit is not on this machine."""


class Objects:
    """Every commit of a project, snapshots included, through a private repository in `git_dir`."""

    def __init__(self, project: Project, git_dir: Path) -> None:
        self.project = project
        self.git_dir = git_dir
        self.repository = find_repository(project.root)
        self.top = self.repository.top if self.repository else project.root
        self.prefix = self.repository.prefix if self.repository else ""
        self.lenders = [self.repository.common_dir] if self.repository else []
        self._snapshots = [] if has_planted_objects(project) else [snapshot_objects(project)]
        self.git = private_git(git_dir)
        self.lay_out(git_dir)

    def lay_out(self, git_dir: Path, head: str = "ref: refs/heads/none") -> None:
        """Write a repository by hand: it is quicker than `git init`, and takes in no template."""
        for folder in ("objects/info", "refs", "info"):
            (git_dir / folder).mkdir(parents=True, exist_ok=True)
        (git_dir / "HEAD").write_text(f"{head}\n")
        (git_dir / "config").write_text(_config(self.repository))
        remove(git_dir / "shallow")
        if self.repository and self.repository.is_shallow:
            shutil.copyfile(self.repository.common_dir / "shallow", git_dir / "shallow")
        self._write_alternates(git_dir)

    def _write_alternates(self, git_dir: Path) -> None:
        folders = [*(lender / "objects" for lender in self.lenders), *self._snapshots]
        listed = b"".join(bytes(folder) + b"\n" for folder in folders if folder.is_dir())
        (git_dir / "objects/info/alternates").write_bytes(listed)

    def from_root(self, path: str) -> str:
        """A path from the top of the repository, as one from the project root."""
        return readable(posixpath.relpath(f"/{path}", f"/{self.prefix}") if self.prefix else path)

    def from_top(self, path: str) -> str:
        return posixpath.normpath(self.prefix + path)

    def has(self, commit: str) -> bool:
        return self.git.maybe("cat-file", "-e", f"{commit}^{{tree}}") is not None

    def entries(self, tree: str, *options: str, recursive: bool = True) -> list[TreeEntry]:
        try:
            listed = self.git.fields("ls-tree", *["-r"] * recursive, "-z", *options, tree)
        except GitFailed as error:
            raise Refused(
                f"The code of commit {tree[:12]} is not on this machine.",
                "Fetch it if a remote has it; otherwise start a new run.",
            ) from error
        rows = (row.split("\t", 1) for row in listed)
        return [TreeEntry(facts[:6], facts.rpartition(" ")[2], path) for facts, path in rows]

    def tree(self, commit: str) -> Tree:
        links = self.submodules_of(commit)
        return self._with_submodules(commit, links) if links else Tree(commit)

    def submodules_of(self, commit: str) -> list[TreeEntry]:
        return [entry for entry in self.entries(commit, "-d") if entry.mode == SUBMODULE]

    def _with_submodules(self, commit: str, links: list[TreeEntry]) -> Tree:
        git = self.indexed(commit)
        found = list(self._find_submodules(commit, links, "", self.lenders[:1]))
        for link, present in found:
            if present:
                git.feed("update-index", "--force-remove", paths=[link.path])
                git("read-tree", "-i", f"--prefix={link.path}/", link.oid)
        oid = git("write-tree", "--missing-ok")
        return Tree(oid, [link.path for link, _ in found], [link.path for link, present in found if not present])

    def _find_submodules(
        self, commit: str, links: list[TreeEntry], prefix: str, parents: list[Path]
    ) -> Iterator[tuple[TreeEntry, bool]]:
        """Each submodule, outer ones first, and whether its commit could be borrowed."""
        names = self._submodule_names(commit)
        for link in links:
            path = prefix + link.path
            stores = [parent / "modules" / names.get(link.path, link.path) for parent in parents]
            if nested := nested_repository(self.top / path):
                stores.insert(0, nested.common_dir)
            self.lenders += [store for store in stores if store not in self.lenders]
            self._write_alternates(self.git_dir)
            present = self.has(link.oid)
            yield TreeEntry(link.mode, link.oid, path), present
            if present:
                yield from self._find_submodules(link.oid, self.submodules_of(link.oid), f"{path}/", stores)

    def _submodule_names(self, commit: str) -> dict[str, str]:
        listed = self.git.maybe("config", "-z", f"--blob={commit}:.gitmodules", "--get-regexp", r"\.path$") or ""
        pairs = (row.partition("\n") for row in listed.split("\0") if row)
        return {path: key[len("submodule.") : -len(".path")] for key, _, path in pairs if ".." not in key}

    def unfetched(self, tree: Tree) -> list[str]:
        """The files whose content a partial clone never downloaded."""
        if not any(any(lender.glob("objects/pack/*.promisor")) for lender in self.lenders):
            return []
        listed = self.git("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", tree.oid)
        missing = {line[1:] for line in listed.split("\n")}
        return [entry.path for entry in self.entries(tree.oid) if entry.oid in missing]

    def without(self, tree: Tree, paths: list[str]) -> str:
        if not paths:
            return tree.oid
        git = self.indexed(tree.oid)
        git.feed("update-index", "--force-remove", paths=paths)
        return git("write-tree")

    def indexed(self, tree: str) -> Git:
        """Git with that tree in a scratch index, and an empty work tree."""
        git = self.git.using(GIT_INDEX_FILE=self.git_dir / "scratch-index", GIT_WORK_TREE=self.git_dir)
        remove(self.git_dir / "scratch-index.lock")
        git("read-tree", tree)
        return git


class Blobs:
    """Reads any number of files through one git process."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._open = ExitStack()
        self._readers: dict[int, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def _reader(self) -> subprocess.Popen[bytes]:
        """The git process to read from.

        A running one does not learn of a submodule's objects, so each takes a new one.
        """
        if (lenders := len(self._objects.lenders)) not in self._readers:
            started = self._objects.git.start("cat-file", "--batch", stderr=subprocess.DEVNULL)
            self._readers[lenders] = self._open.enter_context(started)
        return self._readers[lenders]

    def read(self, oid: str, most: int | None = None) -> bytes | None:
        """Its content, or its first `most` bytes. None if it is not on this machine."""
        reader = self._reader()
        requests, replies = reader.stdin, reader.stdout
        assert requests and replies
        requests.write(f"{oid}\n".encode())
        requests.flush()
        size = replies.readline().rpartition(b" ")[2].strip()
        if not size.isdigit():
            return None
        content = replies.read(min(int(size), most or int(size)))
        for left in range(int(size) + 1 - len(content), 0, -_CHUNK):  # the rest, and a line break
            replies.read(min(left, _CHUNK))
        return content


@contextmanager
def open_objects(project: Project) -> Iterator[Objects]:
    """Open a project's objects for reading, leaving nothing behind."""
    with scratch_folder() as folder:
        yield Objects(project, folder)


def _config(repository: Repository | None) -> str:
    if repository and repository.object_format != "sha1":
        return f"[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = {repository.object_format}\n"
    return "[core]\nrepositoryformatversion = 0\n"
