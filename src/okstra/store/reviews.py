"""The numbered files in which reviews are kept for people to read."""

from datetime import date
from itertools import count
from pathlib import Path

from okstra.model.review import Target
from okstra.store.layout import Project


def next_review_file(project: Project, target: Target) -> tuple[Path, int]:
    """The first name that is free, and which review of the target it would be."""
    folder, stem = project.root / target.folder, target.stem
    if stem:
        names = (f"{stem}-r{number}.md" if number > 1 else f"{stem}.md" for number in count(1))
    else:
        names = (f"{date.today()}-{number:02}.md" for number in count(1))
    earlier = [*folder.glob(f"{stem}.md"), *folder.glob(f"{stem}-r*.md")] if stem else list(folder.glob("*.md"))
    return next(folder / name for name in names if not (folder / name).exists()), len(earlier) + 1
