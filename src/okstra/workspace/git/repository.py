"""The user's repository, and questions to it that change nothing."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from okstra.model.errors import Refused
from okstra.workspace.git import Git, GitFailed, readable

_RECENT_COMMITS = 500


@dataclass(frozen=True)
class Repository:
    top: Path
    git_dir: Path
    """This checkout's own: its HEAD and index."""
    common_dir: Path
    """What all its linked worktrees share: objects and refs."""
    object_format: str
    prefix: str = ""
    """The way from `top` down to the project root: empty, or ending in a slash."""

    @property
    def git(self) -> Git:
        return Git(self.top)

    def find(self, ref: str) -> str | None:
        """The commit that `ref` names, if any."""
        return self.git.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def resolve(self, ref: str | None) -> str:
        """The commit that `ref` names, or else HEAD."""
        if commit := self.find(ref or "HEAD"):
            return commit
        if ref in (None, "", "HEAD"):
            raise Refused(f"{self.top} has no commit yet.", "Make one: git add -A && git commit -m 'First commit'")
        fetch = "git fetch --unshallow" if self.is_shallow else "git fetch"
        raise Refused(f"Git knows no commit called {ref!r}.", f"Check the name (git branch -a), or run: {fetch}")

    def branch(self) -> str | None:
        """The branch that is checked out; None on a detached HEAD."""
        ref = self.git.maybe("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", ancestor, commit) is not None

    def commits_after(self, base: str, head: str) -> int:
        """How many commits of `head` are not in `base`."""
        return int(self.git("rev-list", "--count", "--end-of-options", head, f"^{base}", "--"))

    @property
    def empty_tree(self) -> str:
        """What a first commit is compared with. Git knows it without having stored it."""
        return self.git("hash-object", "-t", "tree", "--stdin")

    def index(self) -> Path:
        """The index that would be committed. `git commit -a` and `git commit FILE` hand their hooks one of its own."""
        named = os.environ.get("GIT_INDEX_FILE")
        here = find_repository(Path.cwd()) if named else None
        return self.top / named if named and here and here.git_dir == self.git_dir else self.git_dir / "index"

    def renames(self, commit: str, paths: Iterable[str]) -> dict[str, str]:
        """The new name that each of these files was last given in the history of `commit`, from the project's root."""
        log = ("log", "--full-diff", "-M", "--diff-filter=R", "--name-status", "-z", "--format=")
        asked = "".join(
            [f"{commit}\n--\n", *(f":(literal){self.prefix}{path}\n" for path in paths if "\n" not in path)]
        )
        try:
            fields = self.git.fields(*log, f"--relative={self.prefix}", "--stdin", stdin=asked)
        except GitFailed:  # a partial clone may lack the old files
            return {}
        return {readable(old): readable(new) for old, new in zip(fields[-2::-3], fields[::-3], strict=True)}

    @property
    def is_shallow(self) -> bool:
        return (self.common_dir / "shallow").exists()


def find_repository(folder: Path) -> Repository | None:
    """The repository around a folder; None if there is none, or it ignores the folder."""
    asked = ("--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format", "--show-prefix")
    try:
        top, git_dir, common_dir, object_format, prefix = Git(folder)("rev-parse", *asked).split("\n")
    except GitFailed as error:
        if "not a git repository (or any" in error.stderr:
            return None
        raise Refused(f"Git cannot use {folder} as a checkout.", error.stderr) from error
    if prefix and Git(folder).maybe("check-ignore", "--quiet", ".") is not None:
        return None
    return Repository(Path(top), Path(git_dir), (folder / common_dir).resolve(), object_format, prefix)


def nested_repository(folder: Path) -> Repository | None:
    """The submodule or other repository whose root is this very folder."""
    if folder.is_symlink() or not os.path.lexists(folder / ".git"):
        return None
    try:
        found = find_repository(folder)
    except Refused:
        return None
    return found if found and not found.prefix else None


def files_by_commit(root: Path, commit: str) -> list[list[str]]:
    """The files that each recent commit changed, relative to `root`."""
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--relative", "--name-only", "-z", "--format=%x01")
    log = Git(root)("log", f"-{_RECENT_COMMITS}", *options, commit, "--")
    return [[name.lstrip("\n") for name in entry.split("\0") if name.strip()] for entry in log.split("\x01")]
