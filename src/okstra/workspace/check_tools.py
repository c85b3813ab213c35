"""Telling the author of a check what it will get, learnt by starting the programs in the real sandbox."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from okstra.text import first_few
from okstra.workspace.dependencies import dependency_folders, folders_of_code
from okstra.workspace.environment import CommandSite, command_environment, python_roots
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git.repository import find_repository
from okstra.workspace.sandbox import Sandbox, can_mount
from okstra.workspace.sandbox_trial import sandbox_problem

_PYTEST = "import _pytest; print(_pytest.__version__)"  # `pytest` itself, or its metadata, is far slower to import
# By the endings of the files that call for them: programs, each with the command that prints its version.
_PROGRAMS = {
    (".py",): {
        "python": "python -V",
        "python3": "python3 -V",
        "python3 -m pytest": f'python3 -c "{_PYTEST}"',
    },
    ("package.json", ".js", ".mjs", ".cjs", ".ts"): {"node": "node -v"},
    ("package.json",): {"npm": "npm -v"},
    ("go.mod", ".go"): {"go": "go version"},
    ("Cargo.toml", ".rs"): {"cargo": "cargo -V"},
    (".java", ".kt"): {"java": "java -version", "javac": "javac -version"},
    ("pom.xml",): {"mvn": "mvn -v"},
    (".rb",): {"ruby": "ruby -v"},
    (".php",): {"php": "php -v"},
    (".c", ".cc", ".cpp"): {"cc": "cc -dumpversion", "c++": "c++ -dumpversion", "make": "make -v"},
    (".sh",): {"bash": "bash --version"},
}
_VERSION_FILES = (".python-version", ".tool-versions", ".nvmrc", "rust-toolchain", "rust-toolchain.toml", "go.mod")
_VERSION = re.compile(r"\d+(\.\d+)+|^\d+$", re.MULTILINE)
_SECONDS = 30


def check_tools(project_root: Path, set_up: Path | None = None) -> list[str]:
    """Short lines for a prompt that say what a check gets in this project. They hold no time and no absolute path.

    `set_up` is the top of the copy in which the set-up command has run.
    """
    if sandbox_problem():
        return []
    root = project_root.resolve()
    checkout = repository.top if (repository := find_repository(root)) else root
    prefix = root.relative_to(checkout)
    names = {name for _, files in folders_of_code(root) for name in files}
    wanted = [programs for ends, programs in _PROGRAMS.items() if any(name.endswith(ends) for name in names)]
    probes = {name: probe for programs in wanted for name, probe in programs.items()}
    lenders = [set_up, checkout] if set_up else [checkout]
    folders = dependency_folders(checkout, prefix, lenders)
    with scratch_folder() as scratch:
        top = scratch / "copy"
        lent = {top / name: source for name, source in folders.items()}
        site = CommandSite(top / prefix, top, checkout, set_up, lent=lent, is_furnished=True)
        versions = _versions(probes, site, scratch)
    shown = [os.path.relpath(checkout / name, root) for name in folders]
    environments = [source for name, source in folders.items() if name.parent == prefix]
    imported = python_roots(root, environments, lambda path: _in_checkout(path, lenders))
    return _in_words(probes, versions, shown, [os.path.relpath(folder, root) for folder in imported])


def _in_checkout(path: str | Path, lenders: list[Path]) -> Path | None:
    """The place in the checkout, which is the last lender, that stands for one in any of them."""
    return next((lenders[-1] / Path(path).relative_to(top) for top in lenders if Path(path).is_relative_to(top)), None)


def _versions(probes: dict[str, str], site: CommandSite, scratch: Path) -> dict[str, str]:
    """The version of each program that starts, in a copy that holds only what chooses among versions."""
    assert site.checkout
    site.cwd.mkdir(parents=True)
    (scratch / "tmp").mkdir()
    for file in (site.checkout / site.cwd.relative_to(site.top) / name for name in _VERSION_FILES):
        if file.is_file() and not file.is_symlink():
            shutil.copy(file, site.cwd)
    for place, source in {} if can_mount() else site.lent.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        place.symlink_to(source)
    script = "".join(
        f'(said=$({probe} 2>&1) && echo "$said" > {n}.version) &\n' for n, probe in enumerate(probes.values())
    )
    argv = ["/bin/sh", "-c", f"{script}wait"]
    argv, env = Sandbox(history=False).confine(argv, site, command_environment(site), scratch / "tmp")
    with suppress(subprocess.TimeoutExpired):  # those that answered in time still count
        subprocess.run(argv, cwd=site.cwd, env=env, input=b"", capture_output=True, timeout=_SECONDS)
    answers = {name: site.cwd / f"{n}.version" for n, name in enumerate(probes)}
    said = {name: file.read_text(errors="replace") for name, file in answers.items() if file.is_file()}
    return {name: found[0] for name, text in said.items() if (found := _VERSION.search(text))}


def _in_words(probes: dict[str, str], versions: dict[str, str], folders: list[str], imported: list[str]) -> list[str]:
    programs = ["`sh`", *(f"`{name}` {version}" for name, version in versions.items())]
    lines = [f"Programs that start: {', '.join(programs)}."]
    if missing := [f"`{name}`" for name in probes if name not in versions]:
        lines.append(f"Not there: {', '.join(missing)}.")
    if folders:
        lines.append(f"Installed dependencies, read-only: {first_few(folders, most=8)}. The root's are first on PATH.")
    else:
        lines.append("The checkout has no .venv, venv or node_modules.")
    if imported:
        lines.append(f"Python imports the copy's own code, before any installed one: `PYTHONPATH={':'.join(imported)}`")
    if {"go", "cargo"} & versions.keys():
        lines.append("Builds use the modules that are already downloaded, and start with an empty build cache.")
    return [*lines, "Nothing can be downloaded, and there is no git history. A server on 127.0.0.1 can be started."]
