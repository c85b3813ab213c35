"""Which version of an agent is installed."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from okstra.agents.providers.base import Provider
from okstra.agents.providers.probes import ask, read_settings, table

_FOLDERS_UP = 3


def installed_version(provider: Provider, environ: Mapping[str, str]) -> str | None:
    """From its npm package where it has one: some take seconds to start."""
    environ = {**environ, **provider.settings.env}
    program = Path(shutil.which(provider.command[0], path=environ.get("PATH")) or provider.command[0]).resolve()
    for folder in program.parents[:_FOLDERS_UP]:
        package = read_settings(folder / "package.json")
        if provider.program in table(package, "bin"):
            return str(package.get("version"))
    reply = ask([*provider.command, "--version"], environ)
    found = re.search(r"\d+\.\d+[\w.+-]*", reply.stdout) if reply else None
    return found[0] if found else None
