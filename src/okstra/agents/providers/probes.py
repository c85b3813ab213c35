"""Finding things out about an agent without a model call: from its own commands, and from its settings files."""

import json
import re
import subprocess
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SECONDS = 20
_STRING = r'("(?:[^"\\]|\\.)*")'


def ask(argv: Sequence[str], environ: Mapping[str, str]) -> subprocess.CompletedProcess[str] | None:
    """Run a quick command with no keys, away from any repository and its settings. None if it gave no reply."""
    env = {name: value for name, value in environ.items() if not SECRET_NAME.search(name)}
    try:
        return subprocess.run(
            argv, cwd="/", env=env, input="", capture_output=True, encoding="utf-8", errors="replace", timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


def folder(environ: Mapping[str, str], variable: str, under_home: str) -> Path:
    """Where an agent keeps its files: as `variable` says, else in the home folder."""
    return Path(environ.get(variable) or Path(environ.get("HOME") or Path.home(), under_home))


def read_settings(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or broken: the agent itself will say what is wrong with it."""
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
