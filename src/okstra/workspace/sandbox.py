"""Confining a command that a model wrote: it sees the toolchains and its own copy, and writes only there."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from okstra.rules.text import one_line
from okstra.store.layout import okstra_home
from okstra.workspace.environment import Site, is_environment
from okstra.workspace.repository import Repository, find_repository
from okstra.workspace.toolchains import IN_HOME, interpreter_paths, system_paths, toolchain_paths

_PASSED = re.compile(
    r"(PATH|PWD|LANG|LANGUAGE|LC_\w+|TZ|NO_COLOR|PYTHONPATH|PYTHONDONTWRITEBYTECODE|NODE_PATH|JAVA_HOME|GOROOT"
    r"|PYENV_(ROOT|VERSION)|NVM_DIR|RUSTUP_(HOME|TOOLCHAIN)|LD_LIBRARY_PATH)$"
)
_PASSED_WITH_NETWORK = re.compile(r"(?i)(https?|no)_proxy$")
_ISOLATED = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_REPLACED = (Path("/"), Path("/tmp"))
_OFFLINE = {"UV_NO_SYNC": "1", "npm_config_offline": "true"}  # or `uv run` and `npx` would wait for a registry
_HISTORY = ("objects", "refs", "packed-refs", "reftable", "HEAD", "shallow", "worktrees")


@dataclass(frozen=True)
class Sandbox:
    network: bool = False
    history: bool = True
    """Whether git can read the repository's history, as builds that derive a version from it must."""

    def confine(
        self, argv: Sequence[str], site: Site, env: Mapping[str, str], scratch: Path
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and environment that run `argv` in the sandbox. `scratch` holds its temporary files."""
        view = self._view(site, env, scratch)
        passed = {k: v for k, v in env.items() if _PASSED.match(k) or (self.network and _PASSED_WITH_NETWORK.match(k))}
        wrap, temporary = (_seatbelt, scratch) if sys.platform == "darwin" else (_bubblewrap, Path("/tmp"))
        _furnish_home(scratch / "home", view.toolchains)
        places = {"HOME": str(temporary / "home"), "TMPDIR": str(temporary)}
        return [*wrap(view), *argv], passed | places | ({} if self.network else _OFFLINE)

    def _view(self, site: Site, env: Mapping[str, str], scratch: Path) -> "_View":
        private = [okstra_home().resolve(), *([site.checkout] if site.checkout else [])]
        hidden = sorted({path for path in (Path.home().resolve(), *private) if path.is_dir() and path not in _REPLACED})
        folders = [Path(folder) for folder in env["PATH"].split(os.pathsep)]
        own = [folder for folder in folders if folder.is_relative_to(site.top)]
        found = toolchain_paths(set(folders) - set(own), Path.home()) + interpreter_paths(own, Path.home())
        toolchains = [path for path in found if _may_show(path, site, private, hidden)]
        repository = find_repository(site.checkout) if self.history and site.checkout else None
        return _View(site, scratch, hidden, toolchains, repository, self.network)


@dataclass(frozen=True)
class _View:
    site: Site
    scratch: Path
    hidden: list[Path]
    toolchains: list[Path]
    repository: Repository | None
    network: bool

    @property
    def history(self) -> list[Path]:
        return [path for name in _HISTORY if self.repository and (path := self.repository.common_dir / name).exists()]


def _may_show(path: Path, site: Site, private: list[Path], hidden: list[Path]) -> bool:
    """Of what is private, only an environment that the user has activated."""
    real = path.resolve()
    if path.is_relative_to(site.top) or any(folder.is_relative_to(real) for folder in hidden):
        return False
    return is_environment(path.parent) or not any(real.is_relative_to(folder) for folder in private)


def _bare_config(repository: Repository, file: Path) -> list[object]:
    """In place of the real one, where tokens end up: only what git needs in order to read the repository."""
    keys = r"^(core\.repositoryformatversion|extensions\.(objectformat|refstorage))$"
    rows = (repository.git.maybe("config", "--local", "--get-regexp", keys) or "").splitlines()
    file.write_text("".join(re.sub(r"(\w+)\.(\w+) (.*)", r"[\1]\n\2 = \3\n", row) for row in rows))
    return ["--ro-bind", file, repository.common_dir / "config"]


def _furnish_home(home: Path, toolchains: list[Path]) -> None:
    """An empty home that can be written to, with the version managers where they look for themselves."""
    home.mkdir()
    for name in IN_HOME:
        if Path.home() / name in toolchains:
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).symlink_to(Path.home() / name)


def _bubblewrap(view: _View) -> list[str]:
    """Only what is named is there. Showing all of `/` read-only would leave every unix socket open."""
    top = view.site.top
    steps: list[Sequence[object]] = [
        _ISOLATED,
        ["--share-net"] if view.network else [],
        *(["--ro-bind", path, path] for path in system_paths()),
        ["--proc", "/proc", "--dev", "/dev", "--bind", view.scratch, "/tmp"],
        *(["--tmpfs", path] for path in view.hidden),
        *map(_shown, _outermost(view.toolchains + view.history)),
        _bare_config(view.repository, view.scratch / ".git-config") if view.repository else [],
        ["--bind", top, top, "--ro-bind-try", top / ".git", top / ".git"],
        *(["--remount-ro", path] for path in [*view.hidden, Path("/")] if not path.is_relative_to(top)),
        ["--chdir", view.site.cwd, "--"],
    ]
    return [shutil.which("bwrap") or "bwrap", *(str(word) for step in steps for word in step)]


def _shown(path: Path) -> list[object]:
    """A link to a program stays a link, since the program finds its libraries from where it really lies."""
    return ["--symlink", path.resolve(), path] if path.is_symlink() and path.is_file() else ["--ro-bind", path, path]


def _outermost(paths: list[Path]) -> list[Path]:
    listed = set(paths)
    return [path for path in sorted(listed) if listed.isdisjoint(path.parents)]


def _seatbelt(view: _View) -> list[str]:
    """For macOS. It has never been run there. The last rule that matches decides."""
    own = [view.site.top, view.scratch]
    system = [*system_paths(), *map(Path, ("/System", "/Library", "/Applications/Xcode.app", "/dev", "/var/select"))]
    rules = [
        "(version 1) (deny default)",
        "(allow process-fork process-exec sysctl-read file-read-metadata) (allow signal (target same-sandbox))",
        '(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))',
        f'(allow file-read* (literal "/") {_subpaths(system)})',
        f"(deny file-read-data {_subpaths(view.hidden)})",
        f"(allow file-read* {_subpaths([*view.toolchains, *view.history, *own])})",
        f'(allow file-write* (literal "/dev/null") {_subpaths(own)})',
        f"(deny file-write* {_subpaths([view.site.top / '.git'])})",
    ]
    if view.network:
        rules.append('(allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))')
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(rules)]


def _subpaths(paths: Sequence[Path]) -> str:
    quoted = (str(path.resolve()).replace("\\", "\\\\").replace('"', '\\"') for path in paths)
    return " ".join(f'(subpath "{path}")' for path in quoted)


def sandbox_problem() -> str | None:
    """Why no command can be confined on this machine; None if one can."""
    if sys.platform == "darwin":
        return _trial("/usr/bin/sandbox-exec", "-p", "(version 1) (allow default)")
    if program := shutil.which("bwrap"):
        return _trial(program, *_ISOLATED, "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
    return "There is no sandbox: bubblewrap (bwrap) is not installed."


@cache
def _trial(*wrapper: str) -> str | None:
    try:
        done = subprocess.run([*wrapper, "/bin/sh", "-c", ":"], stdin=subprocess.DEVNULL, capture_output=True, env={})
    except OSError as error:
        return f"There is no sandbox: {wrapper[0]} does not start ({error.strerror})."
    reason = one_line(done.stderr.decode(errors="replace"), 200) or f"exit {done.returncode}"
    return f"There is no sandbox: {Path(wrapper[0]).name} does not work here ({reason})." if done.returncode else None
