"""Time to pin a snapshot and have a worktree ready, beside a fresh `git worktree add` of the same commit."""

import itertools
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from okstra.store.layout import Project
from okstra.workspace.git.snapshots import take_snapshot
from okstra.workspace.worktrees import read_only_worktree

REPEATS = 3
NUMBERS = itertools.count()


def git(root, *args):
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *args], cwd=root, check=True, capture_output=True)


def repository(root, count):
    for number in range(count):
        file = root / f"package{number // 50}/module{number}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"def function_{number}():\n    return {number}\n" * 30)
    for step in (["init"], ["add", "-A"], ["commit", "-qm", "First"], ["gc"], ["status"]):
        git(root, *step)
    return Project(root, "bench")


def plain_worktree(project, place):
    os.sync()
    started = time.perf_counter()
    git(project.root, "worktree", "add", "--detach", place)
    return time.perf_counter() - started


def provision(project, task, *, uncommitted=False):
    """Seconds until agents could start. What follows stands for the rest of a run: some calls, and the guard."""
    os.sync()
    started = time.perf_counter()
    snapshot = take_snapshot(project, base_ref=None, uncommitted=uncommitted)
    with read_only_worktree(project.task("bench", task), snapshot) as worktree:
        ready = time.perf_counter()
        time.sleep(1)
        assert worktree.changes() == []
    return ready - started


def one_round(project, folder):
    os.environ["OKSTRA_HOME"] = str(folder / f"home{next(NUMBERS)}")
    place = folder / f"plain{next(NUMBERS)}"
    yield "git worktree add", plain_worktree(project, place)
    yield "first run", provision(project, "one")
    yield "second run, another task", provision(project, "two")
    (project.root / "package0/module0.py").write_text(f"edit = {next(NUMBERS)}\n")
    yield "third, with uncommitted work", provision(project, "three", uncommitted=True)


def measure(count):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        project = repository(folder / "project", count)
        rounds = [dict(one_round(project, folder)) for _ in range(REPEATS)]
    medians = {what: statistics.median(each[what] for each in rounds) for what in rounds[0]}
    for what, seconds in medians.items():
        print(f"{count:6,} files  {what:30} {seconds:6.2f} s  {seconds / medians['git worktree add']:5.2f} of git's")


if __name__ == "__main__":
    for count in (5_000, 50_000):
        measure(count)
