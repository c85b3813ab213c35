"""What the repository's history says about its files."""

from pathlib import Path

from okstra.workspace.git import Git

_RECENT_COMMITS = 500


def files_by_commit(root: Path, commit: str) -> list[list[str]]:
    """The files that each recent commit changed, relative to `root`."""
    options = ("--no-merges", "--no-renames", "--no-show-signature", "--relative", "--name-only", "-z", "--format=%x01")
    log = Git(root)("log", f"-{_RECENT_COMMITS}", *options, commit, "--")
    return [[name.lstrip("\n") for name in entry.split("\0") if name.strip()] for entry in log.split("\x01")]
