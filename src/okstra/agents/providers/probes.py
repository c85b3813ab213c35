"""Asking an agent about itself and reading its settings files, with no model call."""

import json
import re
import shlex
import shutil
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from okstra.agents.providers.base import Provider
from okstra.model.errors import Refused
from okstra.model.secrets import may_be_secret
from okstra.text import one_line
from okstra.workspace.sandbox_trial import remedy

_SECONDS = 20
_FOLDERS_UP = 3
_READ_A_FILE = ("/bin/sh", "-c", ": < /bin/sh")
_STRING = r'("(?:[^"\\]|\\.)*")'
_MODEL_NAMES = {
    "anthropic": "claude",
    "openai": "gpt|codex",
    "google": "gemini|gemma",
    "xai": "grok",
    "moonshot": "kimi",
    "deepseek": "deepseek",
    "alibaba": "qwen",
}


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
    """The program's version, from its npm package where it has one: some take seconds to start."""
    environ = provider.with_own_env(environ)
    program = Path(shutil.which(provider.command[0], path=environ.get("PATH")) or provider.command[0]).resolve()
    for folder in program.parents[:_FOLDERS_UP]:
        package = read_settings(folder / "package.json")
        if provider.program in table(package, "bin"):
            return str(package.get("version"))
    reply = ask([*provider.command, "--version"], environ)
    found = re.search(r"\d+\.\d+[\w.+-]*", reply.stdout) if reply else None
    return found[0] if found else None


def folder(environ: Mapping[str, str], variable: str, under_home: str) -> Path:
    """Where an agent keeps its files: as `variable` says, else in the home folder."""
    return Path(environ.get(variable) or Path(environ.get("HOME") or Path.home(), under_home))


def read_settings(path: Path) -> dict[str, Any]:
    """An agent's TOML or JSON settings; empty if missing or broken, since the agent will say what is wrong."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return table(tomllib.loads(text)) if path.suffix == ".toml" else parse_json(text)
    except (OSError, ValueError):
        return {}


def parse_json(text: str) -> dict[str, Any]:
    """An object in the JSON of settings files, which may have comments and trailing commas; else empty."""
    text = re.sub(rf"{_STRING}|//[^\n]*|/\*[\s\S]*?\*/", r"\1", text)
    try:
        return table(json.loads(re.sub(rf"{_STRING}|,(?=\s*[]}}])", r"\1", text)))
    except ValueError:
        return {}


def table(value: Any, *path: str) -> dict[str, Any]:
    """The table at `path`, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def merged(base: dict[str, Any], layer: dict[str, Any]) -> dict[str, Any]:
    inner = {key: merged(table(base, key), value) for key, value in layer.items() if isinstance(value, dict)}
    return base | layer | inner


def only(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: settings[name] for name in names if name in settings}


def maker(model: str) -> str | None:
    """The vendor that a model's name points to."""
    return next((vendor for vendor, sign in _MODEL_NAMES.items() if re.search(sign, model, re.IGNORECASE)), None)
