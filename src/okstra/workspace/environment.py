"""What a command inherits: no keys, and nothing that would make it load the user's code in place of the copy's."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from okstra.model.secrets import may_be_secret
from okstra.workspace.worktrees.registry import reservation_holding

_OF_THE_USERS_SHELL = re.compile(r"(OLD)?PWD$|_$|INIT_CWD$|VIRTUAL_ENV|PYTHONHOME$|GIT_|OKSTRA_|FORCE_COLOR$")
# A bytecode cache could outlive an edit made in the same second, or be written beside the user's own code.
_ALWAYS = {"NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}
_OWN_PROGRAMS = (".venv/bin", "venv/bin", "node_modules/.bin")
_QUOTED_PATH = re.compile(r"""['"](/[^'"\n]+)['"]""")


@dataclass(frozen=True)
class CommandSite:
    """Where a command runs."""

    cwd: Path
    top: Path
    """The whole copy, of which `cwd` may be a part."""
    checkout: Path | None
    """The user's checkout, of which it is a copy."""

    def counterpart(self, path: str | Path) -> Path | None:
        """The place in the copy that stands for one in the user's checkout."""
        real = Path(os.path.realpath(path)) if Path(path).is_absolute() else None
        if real and self.checkout and real.is_relative_to(self.checkout) and not real.is_relative_to(self.top):
            return self.top / real.relative_to(self.checkout)
        return None


def site_of(cwd: Path) -> CommandSite:
    cwd, held = cwd.resolve(), reservation_holding(cwd)
    return CommandSite(cwd, held.path, held.checkout) if held else CommandSite(cwd, cwd, None)


def command_environment(site: CommandSite) -> dict[str, str]:
    """The variables for a command at that site."""
    env = {
        name: os.pathsep.join(_in_the_copy(part, site) for part in value.split(os.pathsep))
        for name, value in os.environ.items()
        if not may_be_secret(name) and not _OF_THE_USERS_SHELL.match(name)
    }
    folders = _program_folders(site)
    env |= _ALWAYS | {"PWD": str(site.cwd), "PATH": os.pathsep.join(map(str, folders))}
    return _with_editable_installs(env, folders, site)


def _in_the_copy(value: str, site: CommandSite) -> str:
    return str(site.counterpart(value) or value)


def _program_folders(site: CommandSite) -> list[Path]:
    """The folders of PATH, with the copy's own environments first, as if they were activated."""
    own = [site.cwd / name for name in _OWN_PROGRAMS if (site.cwd / name).is_dir()]
    inherited = (_program_folder(Path(folder), site) for folder in os.get_exec_path())
    return list(dict.fromkeys([*own, *inherited]))


def _program_folder(folder: Path, site: CommandSite) -> Path:
    """What stands for a folder of PATH in the copy.

    An active environment that was not copied stays in use, since nothing could run without it.
    """
    copied = site.counterpart(folder)
    return folder if not copied or (not copied.is_dir() and is_environment(folder.parent)) else copied


def unused_environments(root: Path) -> list[str]:
    """The project's own dependencies that a command in a bare copy would go without. An active one stays in use."""
    active = {Path(folder).resolve() for folder in os.get_exec_path() if is_environment(Path(folder).parent)}
    present = (Path(name) for name in _OWN_PROGRAMS if (root / name).is_dir())
    return [str(programs.parent) for programs in present if (root / programs).resolve() not in active]


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")  # noqa: PTH112, PTH113


def _with_editable_installs(env: Mapping[str, str], folders: list[Path], site: CommandSite) -> dict[str, str]:
    """Put the copy on PYTHONPATH, before an editable install that names the user's checkout."""
    environments = [folder.parent for folder in folders if is_environment(folder.parent)]
    roots = [site.counterpart(root) for environment in environments for root in _import_roots(environment)]
    search = [*filter(None, [env.get("PYTHONPATH")]), *(str(root) for root in roots if root and root.is_dir())]
    return {**env, "PYTHONPATH": os.pathsep.join(dict.fromkeys(search))} if search else dict(env)


def _import_roots(environment: Path) -> Iterator[str | Path]:
    for packages in environment.glob("lib/*/site-packages"):
        for file in filter(Path.is_file, sorted(packages.glob("*.pth"))):
            yield from os.fsdecode(file.read_bytes()).splitlines()
        for file in filter(Path.is_file, sorted(packages.glob("*editable*.py"))):
            mappings = (line for line in os.fsdecode(file.read_bytes()).splitlines() if line.startswith("MAPPING"))
            yield from (Path(package).parent for line in mappings for package in _QUOTED_PATH.findall(line))
