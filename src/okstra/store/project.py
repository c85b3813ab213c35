"""Finding a project, and making sure that its `.okstra/` is ours."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

from okstra.model.errors import Damaged, Refused
from okstra.store.files import MARKER, RUN_FOLDERS, write_file
from okstra.store.layout import Project, okstra_home
from okstra.text import digest, slug

FORMAT_VERSION = 1
SHARED_FILES = ("config.toml", "dismissed.toml", "glossary.md")
SHARED_FOLDERS = ("briefs", "decisions")
# What a run writes first into a task's or a review's folder.
_TRACES = ("*/.locks/manifest", "*/runs/*/logs/events-*.jsonl", "*/runs/*/state/journal-*.jsonl")


def find_root(explicit: Path | None = None) -> Path:
    """The project's root: the nearest folder with `.okstra/`, else with `.git`, else the current one."""
    if explicit:
        return explicit.resolve()
    here = Path.cwd()
    for sign in (f".okstra/{MARKER}", ".git"):
        for folder in (here, *here.parents):
            if (folder / sign).exists():
                return folder
    return here


def project_at(root: Path | None) -> Project:
    return open_project(find_root(root))


def open_project(root: Path) -> Project:
    """The project at `root`, whether or not okstra has run there. Nothing is written."""
    folder = root / ".okstra"
    if folder.exists() and not folder.is_dir():
        raise _not_ours(folder)
    names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")} if folder.exists() else set()
    if MARKER in names:
        return Project(root, _stored_id(folder / MARKER))
    others = names - {*SHARED_FILES, *SHARED_FOLDERS}
    if others and folder != okstra_home() and not _lost_its_marker(folder, others):
        raise _not_ours(folder)
    return Project(root, _free_id(root))


def _lost_its_marker(folder: Path, names: set[str]) -> bool:
    """Whether it holds only what a run went on writing while the folder was deleted. The next run marks it again."""
    traces = (trace for runs in ("tasks/*", "reviews") for each in _TRACES for trace in folder.glob(f"{runs}/{each}"))
    return names <= {*RUN_FOLDERS, "objects"} and any(traces)


def is_established(project: Project) -> bool:
    return (project.folder / MARKER).exists()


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
        write_file(project.folder / MARKER, json.dumps(marker, indent=2) + "\n")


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
    name = slug(root.name or "project")
    # A project that was moved is not where it claimed to be, but its stages' worktrees still bear its id.
    stages = okstra_home().glob(f"worktrees/{name}/*/*-stage-*")
    taken = _owner(name) not in (None, root) or not all(_is_stage_of(stage, name, root) for stage in stages)
    return f"{name}-{digest(str(root))[:6]}" if taken else name


def _is_stage_of(stage: Path, project_id: str, root: Path) -> bool:
    """Whether the worktree was made for this very project, which has since lost its `.okstra/`."""
    with suppress(OSError):
        git_dir = Path(os.fsdecode((stage / ".git").read_bytes()).removeprefix("gitdir: ").removesuffix("\n"))
        is_linked = git_dir.exists() and root.is_relative_to(git_dir.parent.parent.parent)
        return is_linked and _claim(project_id).read_bytes() == bytes(root)
    return False


def _owner(project_id: str) -> Path | None:
    """The project that has claimed this id, if it is still there."""
    with suppress(OSError, Refused):
        root = Path(os.fsdecode(_claim(project_id).read_bytes()))
        if _stored_id(root / ".okstra" / MARKER) == project_id:
            return root
    return None


def _claim(project_id: str) -> Path:
    return okstra_home() / "projects" / project_id
