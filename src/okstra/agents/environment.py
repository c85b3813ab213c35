"""What a worker inherits: no credentials that are another program's, and no way back to the user's checkout."""

import asyncio
import os
from pathlib import Path

from okstra.agents.providers import all_keys
from okstra.agents.providers.base import Provider
from okstra.model.settings import Settings
from okstra.workspace.environment import command_environment, site_of
from okstra.workspace.forges.api import GH, GLAB

_MARKER = "OKSTRA_INSIDE_WORKER"
_OF_THE_CHECKOUT = ("OLDPWD", "VIRTUAL_ENV", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_MOVED_TO_THE_COPY = ("PWD", "PYTHONPATH", "NODE_PATH")


def inside_worker() -> bool:
    """Whether this okstra was started by one of okstra's own workers."""
    return _MARKER in os.environ


def keys_present(settings: Settings) -> set[str]:
    """The credentials that a worker gets only for a reason. A host's token can push, and write a review's history."""
    return {*all_keys(settings), *GH.token_variables, *GLAB.token_variables} & os.environ.keys()


async def withheld_keys(provider: Provider, present: set[str]) -> set[str]:
    """The keys that a provider does not get: all but those that its settings name or its sign-in needs."""
    if keys := present - set(provider.settings.pass_env):
        keys -= set((await asyncio.to_thread(provider.account, os.environ)).keys)
    return keys


def inherited_in(workdir: Path) -> dict[str, str]:
    """Okstra's own environment, keys and all, as it is for a worker in that copy of the code."""
    inherited = {name: value for name, value in os.environ.items() if name not in _OF_THE_CHECKOUT}
    moved = {name: value for name, value in command_environment(site_of(workdir)).items() if name in _MOVED_TO_THE_COPY}
    return inherited | moved


def worker_environment(provider: Provider, withheld: set[str], inherited: dict[str, str]) -> dict[str, str]:
    allowed = {name: value for name, value in inherited.items() if name not in withheld}
    return allowed | provider.settings.env | {_MARKER: "1"}
