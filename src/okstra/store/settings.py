"""The settings in force, from the user's file, the project's, the environment and flags; and what a project may set."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from okstra.model.base import replace
from okstra.model.errors import Refused
from okstra.model.settings import McpServer, ProviderSettings, Settings
from okstra.store.files import read_text, write_file
from okstra.store.layout import okstra_home
from okstra.text import digest

PROJECT_FILE = ".okstra/config.toml"
# A repository is someone else's text. It may not start a program, lift a sandbox, raise a cap or reach outside itself.
GLOBAL_ONLY = (
    "code_remote",
    "takeover_timeout",
    "replica",
    "providers",
    "mcp_servers",
    "allowed_mcp_servers",
    "prove",
    "runner",
    "panes",
    "sandbox",
    "allow_network",
)
_CAPS = ("max_cost", "max_calls", "jobs", "timeout", "command_timeout", "check_timeout")
_PATHS = ("worktree_sync", "coding_guidelines", "pr_template_path")


class Layered(NamedTuple):
    """The settings in force, and where each came from."""

    settings: Settings
    origins: dict[str, str]
    """For each field that is set: `global`, `project`, `environment` or `flag`."""
    ignored: list[str]
    """What the project's file asked for and did not get, in words."""


def global_file() -> Path:
    return okstra_home() / "config.toml"


def load_settings(root: Path, flags: Mapping[str, object] | None = None, project: Settings | None = None) -> Layered:
    """Merge all layers. `project` stands in for the project's file, where the working tree's is not trusted."""
    own = read_settings(global_file())
    asked = read_settings(root / PROJECT_FILE) if project is None else project
    ignored = objections(asked, own, root)
    layers = {
        "global": given(own),
        "project": {name: value for name, value in given(asked).items() if name not in ignored},
        "environment": _from_environment(),
        "flag": given(validated(flags or {}, "the command line")),
    }
    return Layered(
        replace(Settings(), **{name: value for layer in layers.values() for name, value in layer.items()}),
        {name: origin for origin, layer in layers.items() for name in layer},
        [f"Ignored `{key_name(name)}` in {PROJECT_FILE}: {why}." for name, why in ignored.items()],
    )


def objections(project: Settings, own: Settings, root: Path) -> dict[str, str]:
    """Why each of a project's settings that is not honoured is not."""
    return {name: why for name in given(project) if (why := _objection(name, project, own, root))}


def is_trusted(root: Path, command: str) -> bool:
    """Whether the user has agreed to this set-up command. That is kept in their home, where no repository writes."""
    return _token(root, command).exists()


def trust(root: Path, command: str) -> None:
    write_file(_token(root, command), f"{root}\n{command}\n")


def note_choice(root: Path, name: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> None:
    """Remember that the user set or removed this in the project's file. No repository can write where that is kept."""
    write_file(_choice_file(root, name), _choice(name, before, after))


def was_chosen(root: Path, name: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Whether that is what the user last did to the setting with `okstra config`."""
    path = _choice_file(root, name)
    return path.exists() and path.read_text() == _choice(name, before, after)


def with_definitions(frozen: Settings) -> Settings:
    """A run's frozen settings, with today's definitions, which may hold secrets."""
    own = read_settings(global_file())
    return replace(frozen, providers=own.providers, mcp_servers=own.mcp_servers, replica=own.replica)


def without_definitions(settings: Settings) -> Settings:
    return replace(settings, providers={}, mcp_servers={}, replica={})


def read_settings(path: Path) -> Settings:
    return parse_settings(read_text(path, "the settings"), str(path)) if path.exists() else Settings()


def parse_settings(text: str, source: str) -> Settings:
    try:
        return validated(tomllib.loads(text), source)
    except tomllib.TOMLDecodeError as error:
        fix = 'Mend that line; a setting reads like max-calls = 20 or workers = "claude,codex".'
        raise Refused(f"{source} is not valid TOML: {error}.", fix) from error


def validated(values: Mapping[str, object], source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            raise unknown_setting(key, f" in {source}") from error
        raise Refused(f"`{key_name(key)}` in {source} is wrong.", f"{fault['msg']}.") from error


def unknown_setting(key: str, where: str = "") -> Refused:
    known = [key_name(name) for table in (Settings, ProviderSettings, McpServer) for name in table.model_fields]
    name = key.rpartition(".")[2]
    if name != key and key_name(name) in known:
        return Refused(f"`{name}`{where} does not belong under that table.", "Move it above the first [table] line.")
    close = difflib.get_close_matches(name.lower(), known, n=1)
    fix = f"Did you mean `{close[0]}`?" if close else "`okstra config show` lists the settings."
    return Refused(f"There is no setting `{key}`{where}.", fix)


def key_name(field: str) -> str:
    return field.replace("_", "-")


def given(settings: Settings) -> dict[str, Any]:
    """The fields that were set, with their values."""
    return {name: getattr(settings, name) for name in Settings.model_fields if name in settings.model_fields_set}


def _from_environment() -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in Settings.model_fields:
        variable = f"OKSTRA_{'DEFAULT_' if name.endswith(('_model', 'executor')) else ''}{name.upper()}"
        if value := os.environ.get(variable):
            found |= given(validated({name: value}, f"${variable}"))
    return found


def _objection(name: str, project: Settings, own: Settings, root: Path) -> str | None:
    value, own_value = getattr(project, name), getattr(own, name)
    if name in GLOBAL_ONLY:
        return f"only your own settings ({global_file()}) can set it"
    if name in _CAPS and name in own.model_fields_set and value > own_value:
        return f"it would raise your own cap of {own_value:g}"
    if name in _PATHS and not all(_stays_inside(root, path) for path in ([value] if isinstance(value, str) else value)):
        return "it names a path outside the project"
    if name == "setup_command" and not is_trusted(root, value):
        return "it runs only once you have read it and agreed with `okstra trust`"
    return None


def _stays_inside(root: Path, path: str) -> bool:
    return not path.startswith("~") and "\0" not in path and (root / path).resolve().is_relative_to(root.resolve())


def _token(root: Path, command: str) -> Path:
    return okstra_home() / "trusted" / digest(f"{root}\0{command}")


def _choice(name: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    return json.dumps({"set": after[name]} if name in after else {"unset": before.get(name)}, default=str)


def _choice_file(root: Path, name: str) -> Path:
    return okstra_home() / "chosen" / digest(f"{root}\0{name}")
