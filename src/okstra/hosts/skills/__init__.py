"""The skills that teach a host, the agent a user already works in, to drive okstra."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from okstra.store.files import read_text, write_file
from okstra.text import digest

SKILLS = ("okstra-run", "okstra-code-review", "okstra-user-response", "okstra-inspect", "okstra-schedule-gen")

# Each file ends in the digest of the rest, so an edit can be told from an older version with nothing else stored.
_SEAL = "<!-- Written by `okstra install`, which leaves this file alone once you edit it. {} -->\n"
_SEALED = re.compile(r"(.*\n)<!-- Written by [^\n]* ([0-9a-f]{16}) -->\s*", re.DOTALL)

Result = Literal["installed", "updated", "unchanged", "removed", "absent", "kept"]


class InstalledFile(NamedTuple):
    path: Path
    result: Result
    """`kept` is a file that the user wrote or edited."""


def install(hosts: Sequence[str]) -> list[InstalledFile]:
    return _for_each_skill(hosts, lambda path, host: _write(path, skill_text(path.parent.name, host)))


def uninstall(hosts: Sequence[str]) -> list[InstalledFile]:
    return _for_each_skill(hosts, lambda path, _: _remove(path))


def skill_text(name: str, host: str) -> str:
    templates = Environment(
        loader=PackageLoader(__name__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return sealed(templates.get_template(f"{name}.md.j2").render(name=name, host=host))


def sealed(text: str) -> str:
    """The text with a closing line that holds its checksum."""
    return f"{text}\n" + _SEAL.format(_checksum(text))


def _for_each_skill(hosts: Sequence[str], act: Callable[[Path, str], Result]) -> list[InstalledFile]:
    files = [(_folder(host) / name / "SKILL.md", host) for host in hosts for name in SKILLS]
    return [InstalledFile(path, act(path, host)) for path, host in files]


def _folder(host: str) -> Path:
    if host == "claude":
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser() / "skills"
    return Path.home() / ".agents/skills"


def _write(path: Path, text: str) -> Result:
    existed = os.path.lexists(path)
    if existed and not _is_ours(path):
        return "kept"
    if existed and read_text(path, "the skill") == text:
        return "unchanged"
    write_file(path.resolve(), text, sync=False)  # through the link, for those who keep their dotfiles elsewhere
    return "updated" if existed else "installed"


def _remove(path: Path) -> Result:
    if not os.path.lexists(path):
        return "absent"
    if not _is_ours(path):
        return "kept"
    path.unlink()
    with suppress(OSError):  # the user has put more in it
        path.parent.rmdir()
    return "removed"


def _is_ours(path: Path) -> bool:
    parts = path.is_file() and _SEALED.fullmatch(read_text(path, "the skill"))
    return bool(parts and parts[2] == _checksum(parts[1]))


def _checksum(text: str) -> str:
    return digest(text.strip())[:16]
