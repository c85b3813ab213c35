"""The code that a run looks at, and commands that were run on it."""

from collections.abc import Collection
from typing import Protocol

from okstra.model.base import Model

# In a reader's working directory, the changed files as they were before the change. It is no part of the code.
BASE_FOLDER = ".okstra-base"


class Snapshot(Model):
    """The commit that a run looks at, and how it differs from the user's own."""

    commit: str
    """What workers see. With uncommitted work, a commit that is on no branch."""
    base_commit: str | None
    """The user's own commit beneath it; None for a folder without git."""
    branch: str | None = None
    uncommitted: list[str] = []
    """The files in which `commit` differs from `base_commit`."""
    unseen: int = 0
    """How many changed files of the checkout were left out."""
    withheld: list[str] = []
    """The changed or untracked files that were kept from the agents as secret. `unseen` does not count them."""


class CommandResult(Model):
    command: str
    exit_code: int | None
    """None when it did not start or hit a cap."""
    output: str = ""
    problem: str | None = None
    """Why there is no exit code."""
    duration_ms: int = 0

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    @property
    def ending(self) -> str:
        """How it ended, as a sentence."""
        return self.problem or f"It exited with {self.exit_code}."


class WorktreeState(Model):
    """The worktree of a run's last command, as far as its result depends on it."""

    roots: list[str]
    """Workers may cite files by their full path."""
    commit: str
    notes: list[str]


class Files(Protocol):
    """The code at one moment, as citations are checked against it."""

    def paths(self) -> Collection[str]:
        """Every file, relative to the root, with forward slashes."""

    def text(self, path: str) -> str | None:
        """The decoded content; None if there is no such file or a link leads out of the tree."""
