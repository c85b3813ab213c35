"""Okstra as a user gets it: outside the checkout, with only the dependencies that it declares."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.scripted import record_of
from tests.support.world import CHECKOUT

pytestmark = pytest.mark.slow


def uv(*args):
    """Setting the project up has filled uv's cache, so the index is asked only if that was emptied."""
    command = [Path(sys.executable).with_name("uv"), *map(str, args)]
    if subprocess.run([*command, "--offline"], capture_output=True).returncode:
        subprocess.run(command, check=True)


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def commit_the_source(world):
    shutil.copytree(CHECKOUT / "src", world.root / "src", ignore=shutil.ignore_patterns("__pycache__"))
    world.commit(
        {name: (CHECKOUT / name).read_bytes() for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore")}
    )


def wheel(world):
    uv("build", "--python", sys.executable, "--out-dir", world.folder / "dist", world.root)
    return next(world.folder.glob("dist/*.whl"))


def git_url(world):
    return f"git+{world.root.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_is_complete_and_runs_the_demo(world, source):
    commit_the_source(world)
    venv = world.folder / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraint", CHECKOUT / "requirements.txt", source(world))
    shutil.rmtree(world.root)

    done = subprocess.run([venv / "bin/okstra", "demo", "--json"], cwd=world.home, env=world.env, capture_output=True)

    assert done.returncode == 0, done.stderr.decode()
    assert record_of(json.loads(done.stdout))["finalVerdict"]["verdictToken"] == "cause-identified"
    assert files_in(next(venv.glob("lib/*/site-packages/okstra"))) == files_in(CHECKOUT / "src/okstra")
