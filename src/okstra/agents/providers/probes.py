"""Asking an agent about itself, with no model call."""

import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from okstra.agents.providers.base import Provider
from okstra.agents.providers.user_files import read_settings, table
from okstra.model.errors import Refused
from okstra.rules.secrets import may_be_secret
from okstra.rules.text import one_line
from okstra.workspace.sandbox_trial import remedy

_SECONDS = 20
_FOLDERS_UP = 3
_READ_A_FILE = ("/bin/sh", "-c", ": < /bin/sh")


def ask(argv: Sequence[str], environ: Mapping[str, str]) -> subprocess.CompletedProcess[str] | None:
    """Run a quick command with no keys, away from any repository and its settings. None if it gave no reply."""
    env = {name: value for name, value in environ.items() if not may_be_secret(name)}
    try:
        return subprocess.run(
            argv, cwd="/", env=env, input="", capture_output=True, encoding="utf-8", errors="replace", timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


def try_sandbox(name: str, confined: Sequence[str], free: Sequence[str], environ: Mapping[str, str]) -> Refused | None:
    """Read a file in an agent's sandbox. `confined` runs the command that follows it in there, and `free` outside.

    If both fail, the fault is not the sandbox's but, say, a broken settings file, which a call reports at no cost.
    """
    trial = ask([*confined, *_READ_A_FILE], environ)
    if trial and not trial.returncode:
        return None
    control = ask([*free, *_READ_A_FILE], environ)
    if not control or control.returncode:
        return None
    lines = [line for line in trial.stderr.splitlines() if not line.startswith(("WARNING", "note:"))] if trial else []
    complaint = one_line(" ".join(lines), 200) or (f"exit {trial.returncode}" if trial else "it did not finish")
    fix = remedy(complaint) or f"Mend it until this passes: {shlex.join([*confined, 'true'])}"
    return Refused(f"{name} could read no file: its own sandbox does not work here ({complaint}).", fix)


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
