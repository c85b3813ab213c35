"""What a worker inherits: no other vendor's keys, and no way back to the user's checkout."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # every run asks `inside_worker` first, and a refusal should be quick
    from okstra.agents.providers.base import Provider
    from okstra.model.settings import Settings

_MARKER = "OKSTRA_INSIDE_WORKER"
_FOLDER_BOUND = ("PWD", "OLDPWD", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_SEARCH_PATHS = ("PYTHONPATH", "VIRTUAL_ENV", "NODE_PATH")


def inside_worker() -> bool:
    return _MARKER in os.environ


def worker_environment(provider: "Provider", settings: "Settings", checkout: Path) -> dict[str, str]:
    withheld = {*_withheld_keys(provider, settings), *_FOLDER_BOUND}
    inherited = {name: value for name, value in os.environ.items() if name not in withheld}
    for name in _SEARCH_PATHS:
        if elsewhere := _outside(inherited.pop(name, ""), checkout):
            inherited[name] = elsewhere
    return inherited | provider.settings.env | {_MARKER: "1"}


def _withheld_keys(provider: "Provider", settings: "Settings") -> set[str]:
    from okstra.agents.providers import all_keys

    present = (all_keys(settings) & os.environ.keys()) - set(provider.settings.pass_env)
    return present - set(provider.account(os.environ).keys) if present else present


def _outside(search_path: str, checkout: Path) -> str:
    folders = filter(None, search_path.split(os.pathsep))
    return os.pathsep.join(
        f for f in folders if not (Path(f).is_absolute() and Path(f).resolve().is_relative_to(checkout))
    )
