"""Files under `.okstra/` that git tracks came from someone else. They may be read, never obeyed."""

from collections.abc import Sequence
from pathlib import Path

from okstra.model.errors import Refused
from okstra.store.layout import REVIEWS, Project, RunFiles
from okstra.workspace.git import tracked_under


def refuse_planted_links(project: Project) -> None:
    """A link that came with the repository would send okstra's writes wherever its author liked."""
    for path in _tracked(project):
        if path.is_symlink():
            raise Refused(f"{path} is a link that came with the repository.", "Remove it; okstra does not follow it.")


def refuse_tracked_run(files: RunFiles) -> None:
    suffix = f"-{files.task_type}-{files.seq:03}"
    if any(path.is_relative_to(files.folder) and suffix in path.name for path in _tracked(files.task.project)):
        raise Refused(
            "This run's files are tracked in git, so they are someone else's and okstra does not act on them.",
            f"Start afresh with: okstra run --task-key {files.task.key} --task-type {files.task_type}",
        )


def refuse_tracked_reviews(project: Project) -> None:
    """Planted answers or history would let a change speak in the user's name in its own review."""
    folder = project.group_folder(REVIEWS)
    if any(path.is_relative_to(folder) for path in _tracked(project)):
        fix = f"Remove them: git rm -r {project.relative(folder)}"
        raise Refused(f"Git tracks files under {folder}, where only okstra's own reviews belong.", fix)


def untracked(project: Project, paths: Sequence[Path]) -> list[Path]:
    """Those of these files under `.okstra/` that are the user's own."""
    tracked = set(_tracked(project)) if paths else set()
    return [path for path in paths if path not in tracked]


def _tracked(project: Project) -> list[Path]:
    return [project.root / name for name in tracked_under(project.root, ".okstra")] if project.folder.exists() else []
