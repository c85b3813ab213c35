"""The little that okstra asks of a repository's remotes."""

from okstra.model.errors import Refused
from okstra.workspace.repository import Repository


def default_base(repository: Repository) -> str:
    """The branch that changes are usually merged into."""
    pointed_to = repository.git.maybe("symbolic-ref", "--short", "--quiet", "refs/remotes/origin/HEAD")
    for name in filter(None, (pointed_to, "main", "master", "origin/main", "origin/master")):
        if repository.find(name):
            return name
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


def push_remote(repository: Repository) -> str | None:
    remotes = repository.git("remote").split()
    preferred = (repository.git.maybe("config", "remote.pushDefault"), "origin", *remotes)
    return next((name for name in preferred if name in remotes), None)
