"""The little that okstra asks of a repository's remotes."""

from okstra.model.errors import Failed, Refused
from okstra.rules.text import one_line
from okstra.store.layout import TaskFiles
from okstra.workspace.branches import Branch, Branches
from okstra.workspace.git import GitFailed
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
