"""A settings folder for one attempt, for agents that have no flag to keep the user's hooks and trust out.

Someone who once trusted a project in such an agent would otherwise have the code under review configure its reviewer.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from okstra.agents.providers.base import Request


def private_home(request: Request, settings_file: str, settings: str, *, real: Path, shared: Iterable[str]) -> Path:
    """It holds the settings given, and links to what is `shared` with the real folder, such as credentials."""
    home = request.write(settings_file, settings).parent
    for name in shared:
        if (real / name).exists():
            (home / name).symlink_to((real / name).absolute())
    return home


def only(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: settings[name] for name in names if name in settings}


def as_toml(settings: Mapping[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps(settings)
