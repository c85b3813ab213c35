"""A repository's remotes: where they are, and fetching from and pushing to them."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from typing import NamedTuple

from okstra.model.errors import Failed, Refused
from okstra.store.layout import TaskFiles
from okstra.text import one_line
from okstra.workspace.git import GitFailed
from okstra.workspace.git.repository import Repository
from okstra.workspace.stages.branches import Branch, Branches

_URL = re.compile(r"(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>\w[\w.-]*)(?P<port>:\d+)?/(?P<path>.+)")
_SCP_LIKE = re.compile(r"(?:[^/:]*@)?(?P<host>\w[\w.-]*):(?!//|:)(?P<path>.+)")
_SECONDS_FOR_SSH = 10


class Address(NamedTuple):
    """A hosted repository, as its host's web pages and API name it."""

    host: str
    path: str

    def __str__(self) -> str:
        return f"{self.host}/{self.path}"


def default_base(repository: Repository) -> str:
    """The name of the branch that changes are usually merged into."""
    return _default_branches(repository)[0].branch


def nearest_base(repository: Repository, head: str, branch: str | None) -> str:
    """The default branch, here or at any remote, that the fewest commits of `head` follow.

    One that is out of date would count other people's commits as part of the change. `branch` is no base of itself,
    unless there is no other.
    """
    names = [each.ref for each in _default_branches(repository)]
    others = [name for name in names if name != branch] or names
    return min(others, key=lambda name: repository.commits_after(name, head))


class _DefaultBranch(NamedTuple):
    branch: str
    ref: str
    """As short as it can be without naming anything else."""


def _default_branches(repository: Repository) -> list[_DefaultBranch]:
    """Each remote's and the local copy of every branch that a remote's HEAD or custom makes a default."""
    git = repository.git
    rows = git("for-each-ref", "--format=%(refname) %(refname:short) %(symref)", "refs/heads", "refs/remotes")
    refs = {ref: (short, target) for ref, short, target in (row.split(" ") for row in rows.split("\n") if row)}
    remotes = [f"refs/remotes/{name}/" for name in dict.fromkeys(["origin", *git("remote").split()])]
    pointed_to = [refs[f"{remote}HEAD"][1].removeprefix(remote) for remote in remotes if f"{remote}HEAD" in refs]
    names = dict.fromkeys(filter(None, [*pointed_to, "main", "master", git.maybe("config", "init.defaultBranch")]))
    copies = ((name, place + name) for name in names for place in (*remotes, "refs/heads/"))
    if found := [_DefaultBranch(name, refs[ref][0]) for name, ref in copies if ref in refs]:
        return found
    fetch = " If this is a shallow clone, first run `git fetch --unshallow`." if repository.is_shallow else ""
    raise Refused("There is no origin/HEAD, main or master to compare with.", f"Name the base with --base REF.{fetch}")


def fetch_commit(repository: Repository, commit: str, ref: str) -> None:
    """Get a commit that a remote has under `ref`. Only objects arrive: no branch, tag or FETCH_HEAD changes."""
    online = repository.git.online()
    remotes = sorted(repository.git("remote").split(), key=lambda name: name not in ("upstream", "origin"))
    for remote in remotes:
        if not repository.find(commit):
            online.maybe("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--", remote, ref)
    if not repository.find(commit):
        raise Refused(f"Commit {commit[:12]} is not here, and could not be fetched.", f"Try: git fetch origin {ref}")


def push_remote(repository: Repository, branch: str | None = None) -> str | None:
    """Where that branch, or else any new one, is pushed to."""
    remotes, keys = repository.git("remote").split(), ["remote.pushDefault"]
    if branch:
        # A branch that merely started from upstream/main tracks it, and does not live there.
        lives_there = repository.git.maybe("config", f"branch.{branch}.merge") == f"refs/heads/{branch}"
        keys = [f"branch.{branch}.pushRemote", *keys, *[f"branch.{branch}.remote"] * lives_there]
    preferred = (*(repository.git.maybe("config", key) for key in keys), "origin", *remotes)
    return next((name for name in preferred if name in remotes), None)


def address_of(repository: Repository, remote: str, *, pushing: bool = False) -> Address | None:
    """Where a remote is hosted.

    None for a folder. Git applies `insteadOf`; where that leads to a folder, the URL counts as it is written.
    """
    git = repository.git
    used = git.maybe("remote", "get-url", *["--push"] * pushing, "--", remote)
    written = (pushing and git.maybe("config", f"remote.{remote}.pushurl")) or git.maybe(
        "config", f"remote.{remote}.url"
    )
    return _address(repository, used or "") or _address(repository, written or "")


def _address(repository: Repository, url: str) -> Address | None:
    found = _URL.fullmatch(url) or _SCP_LIKE.fullmatch(url)
    scheme = found and found.groupdict().get("scheme", "ssh")
    if not found or not scheme or scheme == "file":
        return None
    host = _behind_alias(repository, found["host"]) if "ssh" in scheme else found["host"]
    port = found["port"] if scheme in ("http", "https") and found["port"] not in (None, ":80", ":443") else ""
    return Address(host.lower() + port, found["path"].strip("/").removesuffix(".git"))


def _behind_alias(repository: Repository, host: str) -> str:
    """The host's name by ssh's configuration, which `-G` prints without connecting. A tunnel's end is no name."""
    ssh = os.environ.get("GIT_SSH_COMMAND") or repository.git.maybe("config", "core.sshCommand")
    asking = f"{ssh or shlex.quote(os.environ.get('GIT_SSH', 'ssh'))} -G {shlex.quote(host)}"
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            asking, shell=True, cwd=repository.top, input=b"", capture_output=True, timeout=_SECONDS_FOR_SSH
        )
        if named := re.search(rb"^hostname (?!localhost$)([\w.-]*[a-z][\w.-]*)$", done.stdout, re.MULTILINE):
            return named[1].decode()
    return host


def push(task: TaskFiles, commit: str, remote: str = "origin") -> str:
    """Send that very commit as the task branch, and nothing else. It never forces. Returns the branch's name."""
    branches = Branches(task)
    branch = branches.require_task_branch()
    if remote not in branches.git("remote").split("\n"):
        raise Refused(f"The repository has no remote called {remote}.", f"Add it: git remote add {remote} URL")
    git = branches.git.online()
    try:
        if any((branches.repository.common_dir / "lfs/objects").glob("*")):
            git("lfs", "push", remote, commit)  # the work of LFS's hook, which is off like every other
        git("push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, f"{commit}:{branch.ref}")
    except GitFailed as error:
        raise _push_failure(error, branch, remote) from error
    return branch.name


def _push_failure(error: GitFailed, branch: Branch, remote: str) -> Failed:
    if "(fetch first)" in error.stderr or "(non-fast-forward)" in error.stderr:
        return Failed(
            f"{remote} has commits on {branch.name} that are not here, and okstra never forces a push.",
            f"Merge {remote}/{branch.name} into {branch.name}, then verify again.",
        )
    return Failed(f"The push to {remote} failed: {one_line(error.stderr, 600)}", "Mend that, then try again.")
