"""Finding a project, and making sure that its `.okstra/` is ours."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from okstra.model.errors import Damaged, Refused
from okstra.store.files import write_file
from okstra.store.layout import Project, okstra_home

FORMAT_VERSION = 1
SHARED_FILES = ("config.toml", "dismissed.toml", "glossary.md")
SHARED_FOLDERS = ("briefs", "decisions")
_MARKER = "project.json"


def find_root(explicit: Path | None = None) -> Path:
    if explicit:
        return explicit.resolve()
    here = Path.cwd()
    for sign in (f".okstra/{_MARKER}", ".git"):
        for folder in (here, *here.parents):
            if (folder / sign).exists():
                return folder
    return here


def open_project(root: Path) -> Project:
    """The project at `root`, whether or not okstra has run there. Nothing is written."""
    folder = root / ".okstra"
    if folder.exists() and not folder.is_dir():
        raise _not_ours(folder)
    names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")} if folder.exists() else set()
    if _MARKER in names:
        return Project(root, _stored_id(folder / _MARKER))
    if names - {*SHARED_FILES, *SHARED_FOLDERS} and folder != okstra_home():
        raise _not_ours(folder)
    return Project(root, _free_id(root))


def is_established(project: Project) -> bool:
    return (project.folder / _MARKER).exists()


def establish(project: Project) -> None:
    """Create `.okstra/` unless it is there. It ignores itself first, so `git status` never shows it."""
    if project.folder == okstra_home():
        raise Refused(f"{project.folder} is okstra's own home, not a project.", "Run okstra in your project's folder.")
    if not (project.folder / ".gitignore").exists():
        shared = [*SHARED_FILES, *(f"{name}/{inside}" for name in SHARED_FOLDERS for inside in ("", "**"))]
        write_file(project.folder / ".gitignore", "*\n" + "".join(f"!/{name}\n" for name in shared))
    if _owner(project.id) is None:  # new, moved, or on another machine
        write_file(_claim(project.id), bytes(project.root), sync=False)
    if not is_established(project):
        marker = {"projectId": project.id, "formatVersion": FORMAT_VERSION}
        write_file(project.folder / _MARKER, json.dumps(marker, indent=2) + "\n")


def too_new(path: Path) -> Refused:
    return Refused(f"{path} was written by a newer okstra.", "Upgrade okstra to open it; nothing was changed.")


def _not_ours(folder: Path) -> Refused:
    return Refused(
        f"{folder} was written by another program, and okstra leaves it alone.",
        "Move it away, or pass --project-root with another folder.",
    )


def _stored_id(marker: Path) -> str:
    try:
        stored = json.loads(marker.read_bytes())
    except ValueError as error:
        example = json.dumps({"projectId": "NAME", "formatVersion": FORMAT_VERSION})
        raise Damaged(f"{marker} is damaged.", f"Restore it; it should read {example}.") from error
    match stored:
        case {"formatVersion": int(version)} if version > FORMAT_VERSION:
            raise too_new(marker)
        case {"formatVersion": int(), "projectId": str(project_id)} if re.fullmatch(r"\w[\w.-]*", project_id):
            return project_id
    raise _not_ours(marker.parent)


def _free_id(root: Path) -> str:
    """The folder's name, unless another project on this machine has it: the id also names its worktrees."""
    from okstra.rules.naming import slug
    from okstra.rules.text import digest

    name = slug(root.name or "project")
    # A project that was moved is not where it claimed to be, but its stages' worktrees still bear its id.
    taken = _owner(name) not in (None, root) or any(okstra_home().glob(f"worktrees/{name}/*/*-stage-*"))
    return f"{name}-{digest(str(root))[:6]}" if taken else name


def _owner(project_id: str) -> Path | None:
    """The project that has claimed this id, if it is still there."""
    with suppress(OSError, Refused):
        root = Path(os.fsdecode(_claim(project_id).read_bytes()))
        if _stored_id(root / ".okstra" / _MARKER) == project_id:
            return root
    return None


def _claim(project_id: str) -> Path:
    return okstra_home() / "projects" / project_id
