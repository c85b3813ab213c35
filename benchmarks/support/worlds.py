"""Throw-away machines, each with a repository."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.scripted import CART
from tests.support.world import World


@contextmanager
def new_world(files=1):
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder).resolve())
        world.git("init", "-q", "-b", "main")
        subprocess.run(
            ["git", "fast-import", "--quiet"], input=_commit(files), cwd=world.root, env=world.env, check=True
        )
        world.git("reset", "-q", "--hard")
        if files > 1:
            _use_once(world)
        yield world


def _use_once(world):
    """As anyone who works there has. Until then, git reads again each file that is as new as its index."""
    time.sleep(1)
    world.git("status")


def _commit(files):
    """`cart.py`, and small modules in folders of fifty."""
    modules = {f"package{n // 50}/module{n}.py": f"def function_{n}():\n    return {n}\n" * 30 for n in range(1, files)}
    written = (
        f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in ({"cart.py": CART} | modules).items()
    )
    head = "commit refs/heads/main\ncommitter Bench <bench@example.invalid> now\ndata 5\nFirst\n"
    return "".join(["feature date-format=now\n", head, *written]).encode()
