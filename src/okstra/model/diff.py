"""A change between two commits, file by file."""

from typing import Literal

from okstra.model.base import Model


class FileChange(Model):
    path: str
    status: Literal["added", "modified", "deleted", "renamed"]
    old_path: str | None = None
    """Where a renamed file was."""
    binary: bool = False
    added: int = 0
    removed: int = 0
    patch: str = ""
