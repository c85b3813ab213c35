"""What a worker inherits: no other vendor's keys, and no way back to the user's checkout."""

import os
from pathlib import Path

from okstra.agents.providers import all_keys
from okstra.agents.providers.base import Provider
from okstra.model.settings import Settings
from okstra.workspace.environment import command_environment, site_of

_MARKER = "OKSTRA_INSIDE_WORKER"
_OF_THE_CHECKOUT = ("OLDPWD", "VIRTUAL_ENV", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_MOVED_TO_THE_COPY = ("PWD", "PYTHONPATH", "NODE_PATH")


def inside_worker() -> bool:
    return _MARKER in os.environ


def withheld_keys(provider: Provider, settings: Settings) -> set[str]:
    """All but those that its sign-in needs or its settings name. This may have to ask the program."""
    present = (all_keys(settings) & os.environ.keys()) - set(provider.settings.pass_env)
    return present - set(provider.account(os.environ).keys) if present else present


def worker_environment(provider: Provider, withheld: set[str], workdir: Path) -> dict[str, str]:
    dropped = {*withheld, *_OF_THE_CHECKOUT}
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    moved = {name: value for name, value in command_environment(site_of(workdir)).items() if name in _MOVED_TO_THE_COPY}
    return inherited | moved | provider.settings.env | {_MARKER: "1"}
