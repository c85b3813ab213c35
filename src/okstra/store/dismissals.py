"""Findings that the user has dismissed: in the project for the team, and in their home to count at once."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from okstra.model.base import Model, faults
from okstra.model.errors import Refused
from okstra.model.review import Dismissal
from okstra.store.files import write_file
from okstra.store.layout import Project, okstra_home
from okstra.store.text import read_text

SHARED_FILE = ".okstra/dismissed.toml"


class _File(Model):
    dismissed: list[Dismissal] = []


def parse_dismissals(text: str, source: str) -> list[Dismissal]:
    try:
        return _File.model_validate(tomllib.loads(text)).dismissed
    except (tomllib.TOMLDecodeError, ValidationError) as error:
        fault = faults(error)[0] if isinstance(error, ValidationError) else error
        raise Refused(f"{source} cannot be read: {fault}.", "Mend that entry, or remove it.") from error


def own_dismissals(project: Project) -> list[Dismissal]:
    return parse_dismissals(_text(_own_file(project)), str(_own_file(project)))


def replace_dismissal(project: Project, identity: str, dismissal: Dismissal | None) -> None:
    """In both files, keeping their comments. Neither is written unless both can be read."""
    texts = {
        path: _with(path, identity, filter(None, [dismissal]))
        for path in (project.root / SHARED_FILE, _own_file(project))
    }
    for path, text in texts.items():
        write_file(path, text)


def _with(path: Path, identity: str, added: Iterable[Dismissal]) -> str:
    import tomlkit

    parse_dismissals(_text(path), str(path))
    document = tomlkit.parse(_text(path))
    entries = document.setdefault("dismissed", tomlkit.aot())
    for index in reversed([index for index, entry in enumerate(entries) if entry["identity"] == identity]):
        del entries[index]
    entries.extend(each.model_dump(mode="json", exclude_defaults=True, exclude={"standing"}) for each in added)
    return document.as_string()


def _text(path: Path) -> str:
    return read_text(path, "the dismissals") if path.exists() else ""


def _own_file(project: Project) -> Path:
    return okstra_home() / "dismissed" / f"{project.id}.toml"
