"""Reading and changing settings by their dotted keys."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from okstra.model.errors import Refused
from okstra.model.settings import Settings
from okstra.store.files import read_text, write_file
from okstra.store.layout import Project, okstra_home
from okstra.store.project import establish
from okstra.store.settings import (
    GLOBAL_ONLY,
    PROJECT_FILE,
    given,
    global_file,
    key_name,
    load_settings,
    note_choice,
    objections,
    parse_settings,
    read_settings,
    unknown_setting,
)


class Setting(NamedTuple):
    key: str
    value: Any
    origin: str


def listed(project: Project, scope: str) -> tuple[list[Setting], list[str]]:
    """The settings of one file, or with `all` those in force; and what of the project's file is ignored."""
    if scope != "all":
        stored = read_settings(_file(project, scope)).model_dump(mode="json", exclude_unset=True)
        return [Setting(key, value, scope) for key, value in _flat(stored)], []
    settings, origins, ignored = load_settings(project.root)
    in_force = [
        Setting(key, value, origins.get(_field(key), "default"))
        for key, value in _flat(settings.model_dump(mode="json"))
        if "." not in key or value not in (None, [])
    ]
    return in_force, ignored


def lookup(project: Project, key: str, scope: str) -> Any:
    """The value of one setting in that scope."""
    _refuse_unknown(key)
    return next(
        (each.value for each in listed(project, scope)[0] if _field(each.key, whole=True) == _field(key, whole=True)),
        None,
    )


def assign(project: Project, key: str, text: str, scope: str | None) -> list[Path]:
    """Set a key, and return the files that changed."""
    _refuse_unknown(key)
    return [_edit(project, where, key, text) for where in _scopes(project, key, scope)]


def remove(project: Project, key: str, scope: str | None) -> list[Path]:
    """Remove a key, and return the files that changed.

    It works on a file with a wrong key or value too, since that is how one is mended.
    """
    scopes = _scopes(project, key, scope)
    if "project" in scopes:
        with suppress(Refused):
            if _field(key) in (before := given(read_settings(_file(project, "project")))):
                note_choice(project.root, _field(key), before, {})
    changed = [path for where in scopes if _drop(path := _file(project, where), key)]
    if not changed:
        _refuse_unknown(key)
    return changed


def setup_command(project: Project) -> str:
    """The project's set-up command, for `okstra trust`."""
    command = read_settings(project.root / PROJECT_FILE).setup_command
    if not command:
        raise Refused(f"{PROJECT_FILE} has no set-up command, so there is nothing to trust.")
    return command


def _edit(project: Project, scope: str, key: str, text: str) -> Path:
    path = _file(project, scope)
    refusals = []
    for value in _readings(text):
        document = _document(path)
        table, name = _locate(document, key)
        table[name] = value
        try:
            settings = parse_settings(document.as_string(), str(path))
        except Refused as refusal:
            refusals.append(refusal)
            continue
        if scope == "project":
            _refuse_ineffective(project, key, settings)
            establish(project)
            note_choice(project.root, _field(key), {}, given(settings))
        write_file(path.resolve(), document.as_string(), private=scope == "global")  # it may hold keys
        return path
    raise refusals[0]


def _readings(text: str) -> Iterator[Any]:
    """The values that a text can mean: `20`, `true` and `["a", "b"]` as TOML first, and anything as plain text."""
    with suppress(tomllib.TOMLDecodeError):
        yield tomllib.loads(f"value = {text}")["value"]
    yield text


def _refuse_ineffective(project: Project, key: str, settings: Settings) -> None:
    why = objections(settings, read_settings(global_file()), project.root).get(_field(key))
    if why and _field(key) != "setup_command":
        raise Refused(f"`{key}` would be ignored in {PROJECT_FILE}: {why}.", "Use --scope global.")


def _drop(path: Path, key: str) -> bool:
    document = _document(path)
    table, name = _locate(document, key)
    if name not in table:
        return False
    del table[name]
    write_file(path.resolve(), document.as_string())
    return True


def _document(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(read_text(path, "the settings") if path.exists() else "")
    except tomlkit.exceptions.TOMLKitError as error:
        raise Refused(f"{path} is not valid TOML: {error}.", "Mend that line in an editor.") from error


def _locate(document: tomlkit.TOMLDocument, key: str) -> tuple[Any, str]:
    """The table that holds a key, and the key as that table spells it."""
    *tables, name = key.split(".")
    table: Any = document
    for depth, part in enumerate(tables, 1):
        table = table.setdefault(part, tomlkit.table(is_super_table=depth < len(tables)))
        if not isinstance(table, dict):
            raise unknown_setting(key)
    return table, next((known for known in table if key_name(known) == key_name(name)), name)


def _scopes(project: Project, key: str, scope: str | None) -> list[str]:
    if scope:
        return ["project", "global"] if scope == "all" else [scope]
    in_a_project = project.folder != okstra_home() and (project.folder.exists() or (project.root / ".git").exists())
    return ["project" if in_a_project and _field(key) not in GLOBAL_ONLY else "global"]


def _file(project: Project, scope: str) -> Path:
    return global_file() if scope == "global" else project.root / PROJECT_FILE


def _field(key: str, *, whole: bool = False) -> str:
    return (key if whole else key.partition(".")[0]).replace("-", "_")


def _refuse_unknown(key: str) -> None:
    if _field(key) not in Settings.model_fields:
        raise unknown_setting(key)


def _flat(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key with its value. Those under `env` and `replica` may be secrets, and are hidden."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, "(hidden)" if prefix.endswith((".env.", "replica.")) else value
