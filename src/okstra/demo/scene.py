"""Setting a demo up: its repository, and a home whose only providers are scripted."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from okstra.demo.agent import copy_files
from okstra.model.errors import Refused
from okstra.run.results import RunResult
from okstra.store.files import write_file
from okstra.workspace.git import Git

AGENTS = ("scripted-a", "scripted-b", "scripted-c")
NOTE = "This is a demo: the agents are scripted, and no model was called."


@dataclass(frozen=True)
class Scene:
    """Where a demo takes place, how far it goes, and at what pace."""

    project: Path
    home: Path
    until: str | None
    between: Callable[[RunResult], None]
    """Shows the result of a run that is not the last."""
    screen: int
    """The descriptor on which the commands print that the demo types."""
    seconds_a_call: float


def scene_in(
    folder: Path | None, until: str | None, between: Callable[[RunResult], None], screen: int, *, watched: bool
) -> Scene:
    """Place a demo in `folder`. If it is `watched`, the agents take long enough to see the live table move."""
    folder = (folder or Path(tempfile.mkdtemp(prefix="okstra-demo-"))).resolve()
    for taken in filter(Path.exists, (folder / "project", folder / "home")):
        raise Refused(f"{taken} exists already, and the demo overwrites nothing.", "Give --dir a new folder.")
    return Scene(folder / "project", folder / "home", until, between, screen, seconds_a_call=0.3 if watched else 0)


def set_up(demo: str, scene: Scene) -> None:
    """Make the demo's repository and home, and have this process use that home."""
    build_repository(demo, scene.project)
    _write_settings(demo, scene)
    _use_home(scene.home)


def build_repository(demo: str, project: Path) -> None:
    copy_files(Path(__file__).with_name(demo) / "repository", project)
    git = Git(project, config={"user.name": "Okstra demo", "user.email": "demo@example.invalid"})
    git("init", "--quiet", "--initial-branch=main")
    git("add", "--all", "--force")
    git("commit", "--quiet", "--no-gpg-sign", "--message", "A small shop")


def _write_settings(demo: str, scene: Scene) -> None:
    command = [sys.executable, "-P", "-m", "okstra.demo.agent", demo, str(scene.seconds_a_call)]
    agent = {"command": command, "read_only": True, "note": NOTE}
    # The scripted executor is a plain command, which okstra cannot confine, so the demo's own home consents to it.
    settings = {
        "sandbox": False,
        "executor": AGENTS[0],
        "workers": [*AGENTS, "report-writer"],
        "providers": dict.fromkeys(AGENTS, agent),
    }
    write_file(scene.home / "config.toml", tomlkit.dumps(settings), sync=False)


def _use_home(home: Path) -> None:
    """Switch to `home`, and drop the user's own settings, which could bring a real agent into a demo."""
    for name in [name for name in os.environ if name.startswith("OKSTRA_") and name != "OKSTRA_DEBUG"]:
        del os.environ[name]
    os.environ["OKSTRA_HOME"] = str(home)
