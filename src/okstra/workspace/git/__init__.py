"""The one way to call git: no hooks, no network, no prompts, and nothing inherited that points elsewhere."""

import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from okstra.model.errors import Failed, Refused
from okstra.text import one_line

LINK, SUBMODULE = "120000", "160000"  # their modes in a tree or the index

# These say who the user is and how they reach a remote. The rest, such as GIT_DIR, would redirect a command.
_INHERITED = (
    *("GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_"),
    *("GIT_CONFIG_VALUE_", "GIT_EXEC_PATH", "GIT_CEILING_DIRECTORIES", "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS"),
    *("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
)
_C_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
}
_CONFIG = {
    "color.ui": "false",
    "core.fsmonitor": "",
    "core.hooksPath": os.devnull,
    "core.quotePath": "false",
    "gc.auto": "0",
    "log.showSignature": "false",
    "maintenance.auto": "false",
    "submodule.recurse": "false",
}


class GitMissing(Refused):
    def __init__(self) -> None:
        super().__init__("Okstra needs git, which is not on PATH.", "Install git, then try again.")


class GitFailed(Failed):
    def __init__(self, subcommand: str, done: subprocess.CompletedProcess[bytes]) -> None:
        self.code = done.returncode
        self.stdout = os.fsdecode(done.stdout)
        self.stderr = done.stderr.decode(errors="replace").strip()
        super().__init__(f"`git {subcommand}` failed: {one_line(self.stderr, 600) or f'exit {self.code}'}")


@dataclass(frozen=True)
class Git:
    """Git in one folder, with some variables and settings of its own."""

    cwd: Path
    env: Mapping[str, str | Path] = field(default_factory=dict)
    config: Mapping[str, str] = field(default_factory=dict)
    offline: bool = True

    def __call__(self, *args: str | Path, stdin: str | bytes = b"") -> str:
        """What it printed, less the last line break."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def maybe(self, *args: str | Path) -> str | None:
        """Run a command that answers with its exit code: its output, or None where it fails."""
        try:
            return self(*args)
        except GitFailed:
            return None

    def fields(self, *args: str | Path, stdin: str | bytes = b"") -> list[str]:
        """The output of a command that was given `-z`."""
        return self(*args, stdin=stdin).split("\0")[:-1]

    def index_rows(self, *args: str) -> list[str]:
        """The rows of `ls-files`. Without --sparse (git 2.35), it expands a sparse index and writes into `.git`."""
        try:
            return self.fields("ls-files", "-z", "--sparse", *args)
        except GitFailed:
            return self.fields("ls-files", "-z", *args)

    def feed(self, *args: str, paths: Iterable[str]) -> None:
        """Run a command such as `update-index` on any number of paths."""
        if listed := nul_separated(paths):
            self(*args, "-z", "--stdin", stdin=listed)

    def stage(self, paths: Sequence[str]) -> None:
        """Put files into the index as they are now, or take them out where they are gone."""
        present = {path for path in paths if _is_file_in(self.cwd, path)}
        self.feed("update-index", "--force-remove", paths=(path for path in paths if path not in present))
        self.feed("update-index", "--add", "--remove", "--replace", paths=sorted(present))

    def raw(self, *args: str | Path, stdin: str | bytes = b"") -> bytes:
        with self.start(*args) as process:
            try:
                out, err = process.communicate(os.fsencode(stdin))
            except BaseException:
                process.terminate()  # not killed, so that it takes its lock files away
                raise
        if process.returncode:
            raise GitFailed(str(args[0]), subprocess.CompletedProcess(args, process.returncode, out, err))
        return out

    def start(self, *args: str | Path, stderr: int = subprocess.PIPE) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", *args], cwd=self.cwd, env=self._environment(), stdin=pipe, stdout=pipe, stderr=stderr
            )
        except FileNotFoundError as error:
            if self.cwd.is_dir():
                raise GitMissing from error
            raise Failed(f"The folder {self.cwd} is gone.") from error

    def using(self, config: Mapping[str, str] = {}, **env: str | Path) -> "Git":
        """This git with more settings and variables."""
        return replace(self, env={**self.env, **env}, config={**self.config, **config})

    def online(self) -> "Git":
        """This git with the network allowed, for a fetch or push that the user asked for."""
        return replace(self, offline=False)

    def at(self, cwd: Path) -> "Git":
        return replace(self, cwd=cwd)

    def _environment(self) -> dict[str, str | Path]:
        kept = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_INHERITED)}
        count = int(given) if (given := kept.get("GIT_CONFIG_COUNT", "")).isdecimal() else 0
        for key, value in {**_CONFIG, **self.config}.items():
            kept |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
        no_transport = {"GIT_ALLOW_PROTOCOL": ""} if self.offline else {}
        return {**kept, "GIT_CONFIG_COUNT": str(count), **_ENVIRONMENT, **no_transport, **self.env}


def _is_file_in(top: Path, path: str) -> bool:
    file = top / path
    return (file.is_symlink() or file.is_file()) and Path(os.path.realpath(file.parent)) == file.parent


def tracked_under(root: Path, path: str) -> list[str]:
    """That file or the files in that folder, as far as git tracks them. Empty outside a repository."""
    try:
        return [name for name in Git(root).index_rows("--", f":(literal){path}") if not name.endswith("/")]
    except GitFailed:
        return []


def nul_separated(entries: Iterable[str]) -> str:
    """The input for a command that is given `-z`."""
    return "".join(f"{entry}\0" for entry in entries)


def quoted(path: str | Path) -> str:
    """A path as git reads it where it has no `-z`."""
    return f'"{str(path).translate(_C_ESCAPES)}"'


def submodules_in(index: Iterable[str]) -> set[str]:
    """The submodules among the rows of `ls-files --stage`."""
    return {row.partition("\t")[2] for row in index if row.startswith(SUBMODULE)}


def readable(path: str) -> str:
    """A file name that can go into a record, even if its bytes are not UTF-8."""
    return os.fsencode(path).decode(errors="replace")
