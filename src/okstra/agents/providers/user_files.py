"""The files in which an agent keeps the user's settings and sign-in. Their shape is never taken for granted."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_STRING = r'("(?:[^"\\]|\\.)*")'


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


def only(settings: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: settings[name] for name in names if name in settings}


def as_toml(settings: Mapping[str, Any]) -> str:
    import tomlkit

    return tomlkit.dumps(settings)
