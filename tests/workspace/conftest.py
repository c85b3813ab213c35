import asyncio
from contextlib import contextmanager

import pytest

from okstra.store.layout import Project
from okstra.workspace.commands import run_command
from okstra.workspace.git.snapshots import SnapshotFiles, take_snapshot
from okstra.workspace.worktrees import read_only_worktree


class Shop:
    """A project, and short ways to ask the workspace about it."""

    def __init__(self, world):
        self.world = world
        self.root = world.root

    @property
    def project(self):
        return Project(self.root, "shop")

    def task(self, name="cart"):
        return self.project.task("bugs", name)

    def snapshot(self, base_ref=None, uncommitted=True):
        return take_snapshot(self.project, base_ref=base_ref, uncommitted=uncommitted)

    def files(self, snapshot=None):
        with SnapshotFiles(self.project, (snapshot or self.snapshot()).commit) as files:
            return {path: files.text(path) for path in files.paths()}

    @contextmanager
    def worktree(self, name="cart", snapshot=None, **options):
        with read_only_worktree(self.task(name), snapshot or self.snapshot(), **options) as worktree:
            yield worktree

    def run(self, command, cwd, seconds=60, **options):
        return asyncio.run(run_command(command, cwd, seconds=seconds, **options))

    def everything(self):
        """Every byte of the user's checkout, .git included."""
        found = (
            path for path in self.world.root.rglob("*") if ".okstra" not in path.relative_to(self.world.root).parts
        )
        return {path: path.read_bytes() if path.is_file() else None for path in found}


@pytest.fixture
def shop(inside):
    return Shop(inside)
