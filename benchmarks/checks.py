"""What okstra adds to each run of a check, in a project of 5,000 files with a virtual environment."""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from okstra.store.layout import Project
from okstra.workspace.checks import run_check
from okstra.workspace.git.snapshots import take_snapshot
from okstra.workspace.worktrees import Worktree, read_only_worktree
from tests.support.world import World

FILES = 5_000
FINDINGS = 5


async def measure(worktree: Worktree, base: str) -> None:
    async def seconds(commit: str, files: dict[str, bytes]) -> float:
        began = time.monotonic()
        result = await run_check(":", worktree, commit=commit, files={"check.py": b"", **files}, seconds=60)
        assert result.passed, result
        return time.monotonic() - began

    for commit in (worktree.commit, base):
        print(f"the first run on a commit, which makes its copy: {await seconds(commit, {}):.2f} s")
    cpu = sum(os.times()[:4])
    runs = [(worktree.commit, {}), (worktree.commit, {"src/p0/m0.py": b"mended"}), (base, {})]
    times = [await seconds(*run) for _ in range(FINDINGS) for run in runs]
    print(f"each later run: mean {statistics.mean(times):.3f} s, slowest {max(times):.3f} s (aim: at most 0.2 s)")
    print(f"CPU of okstra and git for each: {(sum(os.times()[:4]) - cpu) / len(times):.3f} s")


with tempfile.TemporaryDirectory() as folder:
    world = World(Path(folder).resolve())
    world.provide("bwrap")
    base = world.commit({".gitignore": ".venv\n"} | {f"src/p{n // 25}/m{n}.py": f"N = {n}\n" for n in range(FILES)})
    world.commit({"src/p0/m0.py": "changed"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", world.root / ".venv"], check=True)
    os.environ.clear()
    os.environ.update(world.env)
    project = Project(world.root, "shop")
    snapshot = take_snapshot(project, base_ref=None, uncommitted=False)
    with read_only_worktree(project.task("bugs", "cart"), snapshot) as worktree:
        asyncio.run(measure(worktree, base))
