"""A throw-away machine for a test: a home, a repository, and a PATH that holds no agent."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
OKSTRA = Path(sys.executable).with_name("okstra")
_PYTHON = Path(sys.executable).resolve()
_MACHINE_PATH = os.environ["PATH"]  # as it was before any test moved into a world
EVERYDAY_PROGRAMS = (
    *("git", "sh", "bash", "env", "cat", "ls", "sleep", "touch", "mkdir", "rm", "cp", "mv", "ln", "chmod", "echo"),
    *("grep", "sed", "head", "tail", "tr", "wc", "true", "false", "dirname", "basename", "uname", "ps"),
)


def outside_program(name):
    """The path of a program that the test needs, from the project's own tools or else the machine."""
    folders = [*map(str, sorted(CHECKOUT.glob(".tools/conda/*/bin"))), _MACHINE_PATH]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed")


class World:
    servers = None
    """The `Servers` that spare `okstra` its start-up. Without them, as in benchmarks, the installed command is run."""

    def __init__(self, folder, project="shop"):
        self.folder = folder
        self.home = folder / "home"
        self.okstra_home = self.home / ".okstra"
        self.bin = folder / "bin"
        self.root = folder / project
        for made in (self.okstra_home, self.bin, self.root, folder / "tmp"):
            made.mkdir(parents=True)
        for name in EVERYDAY_PROGRAMS:
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        (self.bin / "python3").symlink_to(_PYTHON)
        # So it has none of the machine's packages, whose hooks can take longer than all the rest of its start.
        (self.bin / "pyvenv.cfg").write_text(f"home = {_PYTHON.parent}\ninclude-system-site-packages = false\n")
        self.env = {
            "PATH": str(self.bin),
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def provide(self, *names):
        """Put outside programs on this world's PATH, or skip the test."""
        for name in names:
            if not (self.bin / name).exists():
                (self.bin / name).symlink_to(outside_program(name))

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def git(self, *args, cwd=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        done = subprocess.run(["git", *identity, *args], cwd=cwd or self.root, env=self.env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().strip()

    def commit(self, files, message="Change"):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def configure(self, toml):
        """Add to the global settings. Top-level keys go in front, where no table claims them."""
        path = self.okstra_home / "config.toml"
        old = path.read_text() if path.exists() else ""
        path.write_text(f"{old}\n{toml}\n" if toml.lstrip().startswith("[") else f"{toml}\n{old}")

    def start(self, *args, cwd=None, env=None, **popen):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return (self.servers.start if self.servers else subprocess.Popen)(
            [str(OKSTRA), *map(str, args)],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            encoding="utf-8",
            **streams | popen,
        )

    def okstra(self, *args, code=0, stdin="", **options):
        """Run the command in a process of its own, and check its exit code unless `code` is None."""
        with self.start(*args, stdin=subprocess.PIPE, **options) as process:
            out, err = process.communicate(stdin)
        assert "Traceback" not in err, err
        assert "okstra: Unexpected" not in err, err
        assert code is None or process.returncode == code, f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        return json.loads(self.okstra(*args, "--json", **options).stdout)
