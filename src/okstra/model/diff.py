"""A change between two commits, file by file."""

from typing import Literal

from okstra.model.base import Model
from okstra.model.words import Word


class Omission(Word):
    """Why a changed file is not put before the agents."""

    OUTSIDE_PATH = "outside --path"
    EXCLUDED = "excluded"
    GENERATED = "generated"
    BINARY = "binary"
    LARGE_BUNDLE = "large lock file or bundle"
    SECRET = "untracked secret"

    OUTSIDE_PROJECT = "outside the project"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too large"
    ENCRYPTED = "encrypted or secret"
    NOT_FETCHED = "not on this machine"
    HIDDEN = "hidden from git"

    @property
    def unseen(self) -> bool:
        """Whether it may be code that somebody should have read, so that the change cannot pass."""
        return self in REMEDIES


REMEDIES = {
    Omission.OUTSIDE_PROJECT: "Run okstra at the top of the repository, or put `../*` in `exclude`.",
    Omission.UNREADABLE: "Make it readable text, or put it in `exclude`.",
    Omission.TOO_LARGE: "Have git ignore it, or put it in `exclude`.",
    Omission.ENCRYPTED: "If it was only touched, run `git status`. Else read it yourself, and put it in `exclude`.",
    Omission.NOT_FETCHED: "Fetch the submodule's two commits or the LFS file, or put it in `exclude`.",
    Omission.HIDDEN: "Take off its assume-unchanged or skip-worktree mark, or put it in `exclude`.",
}


class FileChange(Model):
    path: str
    """From the project root, so one that lies outside it begins with `../`."""
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    """Where a renamed file was."""
    binary: bool = False
    added: int = 0
    removed: int = 0
    patch: str = ""
    left_out: Omission | None = None
    """With this, it has no patch."""
