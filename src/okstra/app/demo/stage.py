"""Setting a demo up: its repository, and a home whose only providers are scripted."""

import importlib
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from okstra.app.demo.agent import copy_files
from okstra.app.session import Session
from okstra.model.errors import Refused
from okstra.model.result import RunResult
from okstra.store.files import write_file
from okstra.workspace.git import git

AGENTS = ("scripted-a", "scripted-b", "scripted-c")
NOTE = "This is a demo: the agents are scripted, and no model was called."


@dataclass(frozen=True)
class Stage:
    project: Path
    home: Path
    until: str | None
    between: Callable[[RunResult], None]
    """Shows the result of a run that is not the last."""


async def play(demo: str, stage: Stage, session: Session) -> RunResult:
    scene = importlib.import_module(f"okstra.app.demo.{demo}.play")
    if stage.until not in (None, *scene.PHASES):
        raise Refused(f"The {demo} demo has no phase “{stage.until}”.", f"Use one of: {', '.join(scene.PHASES)}.")
    _build(demo, stage)
    _move_in(stage.home)
    result: RunResult = await scene.play(stage, session)
    return result


def stage_in(folder: Path | None, until: str | None, between: Callable[[RunResult], None]) -> Stage:
    folder = (folder or Path(tempfile.mkdtemp(prefix="okstra-demo-"))).resolve()
    for taken in filter(Path.exists, (folder / "project", folder / "home")):
        raise Refused(f"{taken} exists already, and the demo overwrites nothing.", "Give --dir a new folder.")
    return Stage(folder / "project", folder / "home", until, between)


def commit(project: Path, message: str) -> None:
    identity = ("-c", "user.name=Okstra demo", "-c", "user.email=demo@example.invalid", "-c", "commit.gpgsign=false")
    git("add", "--all", "--force", "--", ".", ":!.okstra", cwd=project)
    git(*identity, "commit", "--quiet", "--no-verify", "--message", message, cwd=project)


def build_repository(demo: str, project: Path) -> None:
    copy_files(Path(__file__).with_name(demo) / "repository", project)
    git("init", "--quiet", "--initial-branch=main", cwd=project)
    commit(project, "A small shop")


def _build(demo: str, stage: Stage) -> None:
    build_repository(demo, stage.project)
    agent = {"command": [sys.executable, "-P", "-m", "okstra.app.demo.agent", demo], "read_only": True, "note": NOTE}
    # The scripted executor is a plain command, which okstra cannot confine, so the demo's own home consents to it.
    settings = {
        "sandbox": False,
        "executor": AGENTS[0],
        "workers": [*AGENTS, "report-writer"],
        "providers": dict.fromkeys(AGENTS, agent),
    }
    write_file(stage.home / "config.toml", tomlkit.dumps(settings), sync=False)


def _move_in(home: Path) -> None:
    """The user's own settings must not bring a real agent into a demo."""
    for name in [name for name in os.environ if name.startswith("OKSTRA_") and name != "OKSTRA_DEBUG"]:
        del os.environ[name]
    os.environ["OKSTRA_HOME"] = str(home)
