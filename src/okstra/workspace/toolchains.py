"""The folders that programs need in order to start, so that a sandbox can show those and nothing else."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/opt/homebrew")
_SYSTEM_PREFIXES = tuple(f"{folder}/" for folder in (*SYSTEM, "/etc"))
# Named one by one, since /etc also holds passwords and private keys.
_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "resolv.conf", "services", "protocols"),
    *("localtime", "timezone", "os-release", "mime.types", "fonts", "ssl/certs", "ssl/*.cnf", "ssl/cert.pem"),
    *("ca-certificates", "pki/ca-trust", "pki/tls/certs", "crypto-policies", "java*", "python*", "perl", "php", "R"),
)
# Likewise: ~/.cargo and ~/.m2 hold credentials beside what is listed.
_IN_HOME = (
    *(".pyenv", ".local/share/uv/python", ".local/share/uv/tools", ".local/lib", ".nvm", ".volta", ".bun/bin"),
    *(".local/share/fnm", ".rustup", ".cargo/bin", ".cargo/registry", ".cargo/git", "go/pkg/mod", ".rbenv"),
    *(".asdf", ".tool-versions", ".local/share/mise", ".sdkman/candidates", ".m2/repository"),
)
# The variables that move some of those, each with the folder that it stands for. Of two, the later counts.
_MOVED_BY = {"CARGO_HOME": ".cargo", "RUSTUP_HOME": ".rustup", "GOPATH": "go", "GOMODCACHE": "go/pkg/mod"}
_PROGRAM_FOLDERS = ("bin", "sbin", "shims")
_BESIDE_BIN = ("lib", "lib64", "libexec", "include", "pyvenv.cfg", "conf", "pkg", "go.env", "VERSION")


@cache
def system_paths() -> list[Path]:
    found = [*map(Path, SYSTEM), *(path for pattern in _ETC for path in sorted(Path("/etc").glob(pattern)))]
    return [path for path in found if path.exists()]


def kept_in_home(home: Path, env: Mapping[str, str]) -> dict[str, Path]:
    """Where the user has each version manager and module cache, by its usual place in a home folder."""
    places = {name: home / name for name in _IN_HOME}
    for variable, usual in _MOVED_BY.items():
        if (moved := Path(env.get(variable, "").partition(os.pathsep)[0])).is_absolute():
            places |= {
                name: moved / Path(name).relative_to(usual) for name in places if Path(name).is_relative_to(usual)
            }
    return places


def cargo_sources(cargo_home: Path) -> str:
    """The part of cargo's settings that names registries, less any password. It finds its downloads by those names."""
    try:
        settings = tomllib.loads((cargo_home / "config.toml").read_text())
    except (OSError, ValueError):
        return ""
    return "".join(
        f"{table}.{json.dumps(name)}.{key} = {json.dumps(value)}\n"
        for table in ("source", "registries")
        for name, entry in settings.get(table, {}).items()
        for key, value in entry.items()
        if key in ("replace-with", "registry", "index") and "@" not in value
    )


def toolchain_paths(program_folders: Iterable[Path], home: Path, env: Mapping[str, str]) -> list[Path]:
    """What lies outside the system's folders: version managers, and the installs that PATH leads to."""
    found = list(kept_in_home(home, env).values())
    for folder in program_folders:
        if folder.is_absolute() and not _in_system(folder) and os.access(folder, os.R_OK | os.X_OK) and folder.is_dir():
            found += _needed_for(folder, home)
    return _outside_system(found)


def interpreter_paths(program_folders: Iterable[Path], home: Path) -> list[Path]:
    """The installs of Python that these folders link to, and nothing else, since a model can write in them."""
    links = (link for folder in program_folders for link in folder.glob("python*") if link.is_file())
    steps = (step for link in links for step in _chain_of_links(link) if _is_interpreter(step))
    return _outside_system(path for step in steps for path in _install(step.parent, home))


def _is_interpreter(path: Path) -> bool:
    return bool(re.fullmatch(r"(python|pypy)[\d.t]*", path.name))


def _outside_system(paths: Iterable[Path]) -> list[Path]:
    return sorted({path for path in paths if os.access(path, os.R_OK) and not _in_system(path)})


def _needed_for(folder: Path, home: Path) -> Iterator[Path]:
    """A program folder's own install, and those that its links lead to."""
    programs = (program for program in folder.iterdir() if os.access(program, os.X_OK) and program.is_file())
    steps = {step for program in programs for step in _chain_of_links(program) if not _in_system(step)}
    installs = {parent: _install(parent, home) for parent in {folder, *(step.parent for step in steps)}}
    yield from (path for install in installs.values() for path in install)
    yield from (step for step in steps if not installs[step.parent])


def _install(folder: Path, home: Path) -> list[Path]:
    """The parts of the install around a program folder; none if it might hold more than programs."""
    prefix = folder.parent
    if folder.name not in _PROGRAM_FOLDERS:
        return []
    if folder.name == "shims":
        return [folder, prefix / "versions", prefix / "version", prefix / "libexec"]
    if home.is_relative_to(prefix):
        return [folder]
    return [
        folder,
        *(prefix / name for name in _BESIDE_BIN),
        *([prefix / "src"] if (prefix / "go.env").exists() else []),
    ]


def _chain_of_links(path: Path) -> Iterator[Path]:
    """Each step from a link to its file. Behind a linked folder a step has two names, and both are given."""
    yield path
    if path.is_symlink():
        target = path.readlink()
        as_named = Path(os.path.normpath(path.parent / target))
        real = as_named if target.is_absolute() else Path(os.path.normpath(path.parent.resolve() / target))
        yield from _chain_of_links(real)
        if as_named != real and as_named.exists() and as_named.samefile(path):
            yield from _chain_of_links(as_named)


def _in_system(path: Path) -> bool:
    return f"{path}/".startswith(_SYSTEM_PREFIXES)
