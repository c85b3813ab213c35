"""Finding what a project's code needs and git does not hold: its environments, and where Python finds its modules."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

PROGRAM_FOLDERS = (".venv/bin", "venv/bin", "node_modules/.bin")
_FOLDERS = tuple(Path(programs).parent.name for programs in PROGRAM_FOLDERS)
_DEEPEST = 4
# Most other tools mark their folders with a CACHEDIR.TAG. `build` and `dist` are names that people use too.
_MADE_BY_TOOLS = ("__pycache__", "node_modules", "*.egg-info", ".tox", ".nox", ".hypothesis", ".gradle", ".next")
_QUOTED_PATH = re.compile(r"""['"](/[^'"\n]+)['"]""")


def is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isdir(folder / "conda-meta")  # noqa: PTH112, PTH113


def can_be_made_again(top: Path, path: str) -> bool:
    """Whether a path from `top` is, or lies in, a tool's cache or a folder of installed dependencies."""
    folders = (top / step for step in (Path(path), *Path(path).parents[:-1]))
    return any(
        any(map(folder.match, _MADE_BY_TOOLS)) or is_environment(folder) or os.path.lexists(folder / "CACHEDIR.TAG")
        for folder in folders
    )


def folders_of_code(top: Path) -> Iterator[tuple[Path, list[str]]]:
    """The folders in which a project or one of its packages may begin, from `top`, each with its files."""
    for folder, children, files in os.walk(top):
        relative = Path(folder).relative_to(top)
        deeper = children if len(relative.parts) < _DEEPEST else []
        children[:] = sorted(name for name in deeper if name not in _FOLDERS and not name.startswith("."))
        yield relative, files


def dependency_folders(code: Path, prefix: Path, lenders: Sequence[Path]) -> dict[Path, Path]:
    """Each dependency folder that the lenders have for that code, by its relative path. The first lender counts."""
    folders = {prefix, *prefix.parents, *(folder for folder, _ in folders_of_code(code))}
    found: dict[Path, Path] = {}
    for lender in lenders:
        for folder, name in ((folder, name) for folder in sorted(folders) for name in _FOLDERS):
            if os.path.isdir(f"{lender}/{folder}/{name}") and _holds_dependencies(lender / folder / name):  # noqa: PTH112
                found.setdefault(folder / name, (lender / folder / name).resolve())
    return found


def _holds_dependencies(folder: Path) -> bool:
    """Whether it is what its name says. A link of that name could lead to anything."""
    return folder.resolve().name == folder.name if folder.name == "node_modules" else is_environment(folder)


def lacks_node_modules(root: Path) -> bool:
    """Whether the project's package.json names packages, and none were installed."""
    with suppress(OSError, ValueError, AttributeError):
        package = json.loads((root / "package.json").read_bytes())
        if package.get("dependencies") or package.get("devDependencies"):
            return not any((folder / "node_modules").is_dir() for folder in (root, *root.parents))
    return False


def source_roots(project: Path) -> list[Path]:
    """The folders from which a Python project's own modules are imported."""
    src, found = project / "src", []
    if not (src / "__init__.py").exists() and (any(src.glob("*.py")) or any(src.glob("*/*.py"))):
        found.append(src)
    if any(project.glob("*.py")) or any(project.glob("*/*.py")):
        found.append(project)
    return found


def editable_roots(environment: Path) -> Iterator[str | Path]:
    """The folders that an environment's editable installs import from."""
    for packages in environment.glob("lib/*/site-packages"):
        for file in filter(Path.is_file, sorted(packages.glob("*.pth"))):
            yield from os.fsdecode(file.read_bytes()).splitlines()
        for file in filter(Path.is_file, sorted(packages.glob("*editable*.py"))):
            mappings = (line for line in os.fsdecode(file.read_bytes()).splitlines() if line.startswith("MAPPING"))
            yield from (Path(package).parent for line in mappings for package in _QUOTED_PATH.findall(line))


def installed_from(environment: Path) -> Iterator[str]:
    """The folders from which something was installed into an environment, as its installer recorded them."""
    for file in sorted(environment.glob("lib/*/site-packages/*.dist-info/direct_url.json")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if (url := urlsplit(json.loads(file.read_bytes())["url"])).scheme == "file":
                yield unquote(url.path)
