"""Confining a command to its copy of the code: with bubblewrap on Linux, and Seatbelt on macOS."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from okstra.store.layout import okstra_home
from okstra.workspace.dependencies import is_environment
from okstra.workspace.environment import CommandSite
from okstra.workspace.git.repository import Repository, find_repository
from okstra.workspace.toolchains import (
    cargo_sources,
    interpreter_paths,
    kept_in_home,
    system_paths,
    toolchain_paths,
)

_PASSED = re.compile(
    r"(PATH|PWD|LANG|LANGUAGE|LC_\w+|TZ|NO_COLOR|PYTHONPATH|PYTHONDONTWRITEBYTECODE|NODE_PATH|JAVA_HOME|GOROOT"
    r"|PYENV_(ROOT|VERSION)|NVM_DIR|RUSTUP_(HOME|TOOLCHAIN)|LD_LIBRARY_PATH)$"
)
_PASSED_WITH_NETWORK = re.compile(r"(?i)(https?|no)_proxy$")
_ISOLATED = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_REPLACED = (Path("/"), Path("/tmp"))
# Or these tools would wait for a registry.
_OFFLINE = {"UV_NO_SYNC": "1", "npm_config_offline": "true", "CARGO_NET_OFFLINE": "true", "GOPROXY": "off"}
_WITHOUT_HISTORY = {"GOFLAGS": "-buildvcs=false"}
_NODE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp")
_HISTORY = ("objects", "refs", "packed-refs", "reftable", "HEAD", "shallow", "worktrees")
SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_MACOS_BASE = (
    "(version 1) (deny default)",
    "(allow process-fork process-exec file-map-executable file-read-metadata file-test-existence)",
    "(allow signal process-info* (target same-sandbox))",
    "(allow ipc-posix-sem ipc-posix-shm pseudo-tty)",
    '(allow sysctl-read) (deny sysctl-read (sysctl-name-prefix "kern.procargs"))',  # other processes' variables
    '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',  # how Java asks for the processor's type
    '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
    '(allow mach-lookup (global-name "com.apple.bsd.dirhelper"))',
)
_MACOS_SYSTEM = (
    *("/System", "/Library", "/Applications/Xcode.app"),
    *("/var/select", "/var/db/dyld", "/var/db/timezone", "/var/db/xcode_select_link"),
)
_MACOS_DEVICES = (  # of the terminals, only those that the command opens itself
    '(regex #"^/dev/(null|zero|u?random|ptmx|dtracehelper|fd(/[0-9]+)?)$")'
    ' (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty"))'
)
_MACOS_NETWORK = (
    '(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))',
    "(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))",
    '(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration"))',
    '(allow mach-lookup (global-name "com.apple.trustd.agent"))',
)


def can_mount() -> bool:
    """Whether the sandbox can show a folder in another place than its own."""
    return sys.platform != "darwin"


@dataclass(frozen=True)
class Sandbox:
    """Builds the command line that confines a command."""

    network: bool = False
    history: bool = True
    """Whether git can read the repository's history, as builds that derive a version from it must."""
    file_bytes: int | None = None
    """The size to which a file may grow."""

    def confine(
        self, argv: Sequence[str], site: CommandSite, env: Mapping[str, str], scratch: Path
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and environment that run `argv` in the sandbox. `scratch` holds its temporary files."""
        view = self._view(site, env, scratch)
        passed = {k: v for k, v in env.items() if _PASSED.match(k) or (self.network and _PASSED_WITH_NETWORK.match(k))}
        wrap, temporary = (_seatbelt, scratch) if sys.platform == "darwin" else (_bubblewrap, Path("/tmp"))
        _furnish_home(scratch / "home", view.toolchains, env)
        places = {"HOME": str(temporary / "home"), "TMPDIR": str(temporary)}
        lacking = ({} if self.network else _OFFLINE) | ({} if self.history else _WITHOUT_HISTORY)
        capped = ["/bin/sh", "-c", f'ulimit -f {self.file_bytes // 512}; exec "$@"', "sh"] if self.file_bytes else []
        return [*wrap(view), *capped, *argv], passed | places | lacking

    def _view(self, site: CommandSite, env: Mapping[str, str], scratch: Path) -> "_View":
        private = [okstra_home().resolve(), *([site.checkout] if site.checkout else [])]
        hidden = sorted({path for path in (Path.home().resolve(), *private) if path.is_dir() and path not in _REPLACED})
        folders = [Path(folder) for folder in env["PATH"].split(os.pathsep)]
        own = [folder for folder in folders if folder.is_relative_to(site.top)]
        found = toolchain_paths(set(folders) - set(own), Path.home(), env)
        found += interpreter_paths(map(site.source, own), Path.home())
        toolchains = [path for path in found if _may_show(path, site, private, hidden)]
        # An environment that the checkout only links to names its real place in its scripts.
        toolchains += [source for source in site.lent.values() if not (can_mount() and site.counterpart(source))]
        repository = find_repository(site.checkout) if self.history and site.checkout else None
        return _View(site, scratch, hidden, toolchains, repository, self.network)


@dataclass(frozen=True)
class _View:
    """What a confined command can see and change."""

    site: CommandSite
    scratch: Path
    hidden: list[Path]
    toolchains: list[Path]
    repository: Repository | None
    network: bool

    @property
    def history(self) -> list[Path]:
        return [path for name in _HISTORY if self.repository and (path := self.repository.common_dir / name).exists()]


def _may_show(path: Path, site: CommandSite, private: list[Path], hidden: list[Path]) -> bool:
    """Whether a path may be shown. Of what is private, only an environment that the user has activated."""
    real = path.resolve()
    if path.is_relative_to(site.top) or any(folder.is_relative_to(real) for folder in hidden):
        return False
    if site.counterpart(path.parent) in site.lent:
        return False  # it is shown in the copy
    return is_environment(path.parent) or not any(real.is_relative_to(folder) for folder in private)


def _bare_config(repository: Repository, file: Path) -> list[object]:
    """Mount a git config with only what is needed to read the repository, since tokens end up in the real one."""
    keys = r"^(core\.repositoryformatversion|extensions\.(objectformat|refstorage))$"
    rows = (repository.git.maybe("config", "--local", "--get-regexp", keys) or "").splitlines()
    file.write_text("".join(re.sub(r"(\w+)\.(\w+) (.*)", r"[\1]\n\2 = \3\n", row) for row in rows))
    return ["--ro-bind", file, repository.common_dir / "config"]


def _furnish_home(home: Path, toolchains: list[Path], env: Mapping[str, str]) -> None:
    """Make an empty home that can be written to, with the version managers where they look for themselves."""
    home.mkdir()
    places = kept_in_home(Path.home(), env)
    for name, place in places.items():
        if place in toolchains or (place.is_relative_to("/usr") and place.exists()):
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to(place)
    if (home / ".cargo").is_dir():
        (home / ".cargo/config.toml").write_text(cargo_sources(places[".cargo/registry"].parent))


def _bubblewrap(view: _View) -> list[str]:
    """The arguments of bubblewrap.

    Only what is named is there. Showing all of `/` read-only would leave every unix socket open.
    """
    top = view.site.top
    steps: list[Sequence[object]] = [
        _ISOLATED,
        ["--share-net"] if view.network else [],
        *(["--ro-bind", path, path] for path in system_paths()),
        ["--proc", "/proc", "--dev", "/dev", "--bind", view.scratch, "/tmp"],
        ["--bind", view.scratch, "/dev/shm", "--remount-ro", "/dev"],  # or files there would be memory with no cap
        *(["--tmpfs", path] for path in view.hidden),
        *map(_shown, _outermost(view.toolchains + view.history)),
        _bare_config(view.repository, view.scratch / ".git-config") if view.repository else [],
        ["--bind", top, top, "--ro-bind-try", top / ".git", top / ".git"],
        *(step for place, source in view.site.lent.items() for step in _lend(source, place)),
        *_ways_to_the_copy(view),
        *(["--remount-ro", path] for path in [*view.hidden, Path("/")] if not path.is_relative_to(top)),
        ["--chdir", view.site.cwd, "--"],
    ]
    return [shutil.which("bwrap") or "bwrap", *(str(word) for step in steps for word in step)]


def _lend(source: Path, place: Path) -> Iterator[Sequence[object]]:
    """Show a dependency folder in the copy, read-only. The caches that Node's tools keep in it start empty."""
    if (source / "vite").is_dir() and not (source / ".vite-temp").is_dir():
        yield ["--tmpfs", place]  # Vite must make that folder; this way is slower, but leaves room for it
        for entry in sorted(entry for entry in source.iterdir() if entry.name not in _NODE_CACHES):
            yield [
                *(["--symlink", entry.readlink()] if entry.is_symlink() else ["--ro-bind", entry]),
                place / entry.name,
            ]
        return
    yield ["--ro-bind", source, place]
    caches = (name for name in _NODE_CACHES if (source / name).is_dir() and not (source / name).is_symlink())
    yield from (["--tmpfs", place / name] for name in caches)


def _ways_to_the_copy(view: _View) -> Iterator[Sequence[object]]:
    """Links from the hidden checkout to the copy, since scripts and links among the dependencies name the former."""
    site = view.site
    if not site.lent:
        return
    names = {entry.name for entry in site.top.iterdir()} | {place.relative_to(site.top).parts[0] for place in site.lent}
    taken = [*view.toolchains, *view.hidden, site.top]
    for link in (original / name for original in site.originals for name in sorted(names - {".git"})):
        if not any(str(path).startswith(f"{link}/") or path == link for path in taken):
            yield ["--symlink", site.top / link.name, link]


def _shown(path: Path) -> list[object]:
    """The arguments that show one path.

    A link to a program stays a link, since the program finds its libraries from where it really lies.
    """
    return ["--symlink", path.resolve(), path] if path.is_symlink() and path.is_file() else ["--ro-bind", path, path]


def _outermost(paths: list[Path]) -> list[Path]:
    listed = set(paths)
    return [path for path in sorted(listed) if listed.isdisjoint(path.parents)]


def _seatbelt(view: _View) -> list[str]:
    """The arguments of Seatbelt on macOS, where it has never been run.

    Of the rules for one operation, the last that matches decides. But a rule for `file-read-data` would beat any for
    `file-read*`, so what can be read is decided by the latter alone. What is hidden is reported as missing, as on
    Linux: git does without a `.git/config` that is missing, and gives up on one that is forbidden.
    """
    own = [view.site.top, view.scratch]
    hidden = [*view.hidden, Path("/Library/Keychains"), *([view.repository.common_dir] if view.repository else [])]
    rules = [
        *_MACOS_BASE,
        "(deny file-read* (with errno ENOENT))",
        f'(allow file-read* (literal "/") {_subpaths([*system_paths(), *map(Path, _MACOS_SYSTEM)])})',
        f"(deny file-read* (with errno ENOENT) {_subpaths(hidden)})",
        f"(allow file-read* {_subpaths([*view.toolchains, *view.history, *own])})",
        f"(allow file-write* {_subpaths(own)})",
        f"(deny file-write* {_subpaths([view.site.top / '.git'])})",
        f"(allow file-read* file-write* file-ioctl {_MACOS_DEVICES})",
        f"(allow system-socket (socket-domain AF_UNIX)) (allow network* {_subpaths(own)})",
        *(_MACOS_NETWORK if view.network else ()),
    ]
    return [SANDBOX_EXEC, "-p", "\n".join(rules)]


def _subpaths(paths: Sequence[Path]) -> str:
    quoted = (str(path.resolve()).replace("\\", "\\\\").replace('"', '\\"') for path in paths)
    return " ".join(f'(subpath "{path}")' for path in quoted)
