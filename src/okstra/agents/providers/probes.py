"""Asking an agent about itself, with no model call."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from okstra.agents.providers.base import Provider
from okstra.agents.providers.user_files import read_settings, table
from okstra.rules.secrets import may_be_secret

_SECONDS = 20
_FOLDERS_UP = 3


def ask(argv: Sequence[str], environ: Mapping[str, str]) -> subprocess.CompletedProcess[str] | None:
    """Run a quick command with no keys, away from any repository and its settings. None if it gave no reply."""
    env = {name: value for name, value in environ.items() if not may_be_secret(name)}
    try:
        return subprocess.run(
            argv, cwd="/", env=env, input="", capture_output=True, encoding="utf-8", errors="replace", timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


def installed_version(provider: Provider, environ: Mapping[str, str]) -> str | None:
    """From its npm package where it has one: some take seconds to start."""
    environ = provider.with_own_env(environ)
    program = Path(shutil.which(provider.command[0], path=environ.get("PATH")) or provider.command[0]).resolve()
    for folder in program.parents[:_FOLDERS_UP]:
        package = read_settings(folder / "package.json")
        if provider.program in table(package, "bin"):
            return str(package.get("version"))
    reply = ask([*provider.command, "--version"], environ)
    found = re.search(r"\d+\.\d+[\w.+-]*", reply.stdout) if reply else None
    return found[0] if found else None
