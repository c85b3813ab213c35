"""What a command inherits: no keys, and nothing that would make it load the user's code in place of the copy's."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from okstra.model.secrets import may_be_secret
from okstra.workspace.dependencies import (
    PROGRAM_FOLDERS,
    dependency_folders,
    editable_roots,
    installed_from,
    is_environment,
    source_roots,
)
from okstra.workspace.folders import inside
from okstra.workspace.worktrees.registry import reservation_holding

_OF_THE_USERS_SHELL = re.compile(r"(OLD)?PWD$|_$|INIT_CWD$|VIRTUAL_ENV|PYTHONHOME$|GIT_|OKSTRA_|FORCE_COLOR$")
# A bytecode cache could outlive an edit made in the same second, or be written beside the user's own code.
_ALWAYS = {"NO_COLOR": "1", "PYTHONDONTWRITEBYTECODE": "1"}


@dataclass(frozen=True)
class CommandSite:
    """Where a command runs."""

    cwd: Path
    top: Path
    """The whole copy, of which `cwd` may be a part."""
    checkout: Path | None
    """The user's checkout, of which it is a copy."""
    worktree: Path | None = None
    """Another copy, whose dependency folders come before the checkout's."""
    lent: Mapping[Path, Path] = field(default_factory=dict)
    """The dependency folders that the copy lacks: where each belongs in it, and where it really lies."""
    is_furnished: bool = False
    """Whether the project's code is meant to run here with no set-up."""

    @property
    def originals(self) -> list[Path]:
        """The folders for which the copy stands."""
        return [folder for folder in (self.worktree, self.checkout) if folder]

    def furnished(self) -> "CommandSite":
        """This site with the dependency folders that it can borrow. An empty one is left of an earlier command."""
        found = dependency_folders(self.top, self.cwd.relative_to(self.top), self.originals)
        places = {place: source for name, source in found.items() if (place := inside(self.top, str(name)))}
        return replace(self, lent={place: places[place] for place in places if _is_vacant(place)}, is_furnished=True)

    def counterpart(self, path: str | Path) -> Path | None:
        """The place in the copy that stands for one in the user's checkout."""
        real = Path(os.path.realpath(path))
        if not Path(path).is_absolute() or real.is_relative_to(self.top):
            return None
        return next((self.top / real.relative_to(top) for top in self.originals if real.is_relative_to(top)), None)

    def source(self, path: Path) -> Path:
        """Where a path of the copy really lies, which is elsewhere if it is lent."""
        lent = (source / path.relative_to(place) for place, source in self.lent.items() if path.is_relative_to(place))
        return next(lent, path)


def _is_vacant(place: Path) -> bool:
    return not place.is_symlink() and (not any(place.iterdir()) if place.is_dir() else not place.exists())


def site_of(cwd: Path, *, furnish: bool = False) -> CommandSite:
    """The site of a folder. Only a throw-away copy is furnished, since that leaves traces."""
    cwd, held = cwd.resolve(), reservation_holding(cwd)
    if not held:
        return CommandSite(cwd, cwd, None)
    site = CommandSite(cwd, held.path, held.checkout)
    return site.furnished() if furnish and held.kind == "private" else site


def command_environment(site: CommandSite) -> dict[str, str]:
    """The variables for a command at that site."""
    env = {
        name: os.pathsep.join(_in_the_copy(part, site) for part in value.split(os.pathsep))
        for name, value in os.environ.items()
        if not may_be_secret(name) and not _OF_THE_USERS_SHELL.match(name)
    }
    folders = _program_folders(site)
    env |= _ALWAYS | {"PWD": str(site.cwd), "PATH": os.pathsep.join(map(str, folders))}
    return _with_python_path(env, folders, site)


def _in_the_copy(value: str, site: CommandSite) -> str:
    return str(site.counterpart(value) or value)


def _program_folders(site: CommandSite) -> list[Path]:
    """The folders of PATH, with the copy's own environments first, as if they were activated."""
    upwards = [folder for folder in (site.cwd, *site.cwd.parents) if folder.is_relative_to(site.top)]
    own = [folder / name for folder in upwards for name in PROGRAM_FOLDERS if site.source(folder / name).is_dir()]
    inherited = [_program_folder(Path(folder), site) for folder in os.get_exec_path()]
    return list(dict.fromkeys([*own, *(_without_okstras_own(inherited, site) if site.is_furnished else inherited)]))


def _without_okstras_own(folders: list[Path], site: CommandSite) -> list[Path]:
    """PATH without the virtual environment that okstra runs in, unless that is the project's too."""
    own = Path(sys.prefix).resolve()
    if sys.prefix == sys.base_prefix or any(map(site.counterpart, [own, *editable_roots(own), *installed_from(own)])):
        return folders
    others = [folder for folder in folders if Path(os.path.realpath(folder)) != own / "bin"]
    if others == folders or shutil.which("python3", path=os.pathsep.join(map(str, others))):
        return others
    return [*others, Path(sys.base_prefix, "bin")]


def _program_folder(folder: Path, site: CommandSite) -> Path:
    """What stands for a folder of PATH in the copy.

    An active environment that was not copied stays in use, since nothing could run without it.
    """
    copied = site.counterpart(folder)
    return folder if not copied or (not site.source(copied).is_dir() and is_environment(folder.parent)) else copied


def _with_python_path(env: Mapping[str, str], folders: list[Path], site: CommandSite) -> dict[str, str]:
    """Put the copy on PYTHONPATH, before any install of the user's checkout."""
    environments = [prefix for folder in folders if is_environment(prefix := site.source(folder.parent))]
    roots = python_roots(site.cwd if site.is_furnished else None, environments, site.counterpart)
    search = [*filter(None, [env.get("PYTHONPATH")]), *map(str, roots)]
    return {**env, "PYTHONPATH": os.pathsep.join(dict.fromkeys(search))} if search else dict(env)


def python_roots(
    project: Path | None, environments: Sequence[Path], counterpart: Callable[[str | Path], Path | None]
) -> list[Path]:
    """Where a copy has the code that these environments would import from elsewhere, and that of `project`."""
    roots = [counterpart(root) for environment in environments for root in editable_roots(environment)]
    if project:
        installed = (counterpart(folder) for environment in environments for folder in installed_from(environment))
        roots += [root for folder in (project, *installed) if folder for root in source_roots(folder)]
    return list(dict.fromkeys(root for root in roots if root and root.is_dir()))
