"""Checking the citations in any text, with no model and no project set-up."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from okstra.crosscheck.citations import Checker
from okstra.crosscheck.evidence import Evidence
from okstra.model.code import Files
from okstra.model.errors import Refused
from okstra.store.layout import Project
from okstra.workspace.git.repository import find_repository
from okstra.workspace.git.snapshots import SnapshotFiles
from okstra.workspace.git.working_tree import WorkingTree


@dataclass(frozen=True)
class Checked:
    """A citation that was found in a text, and the result of its check."""

    text: str
    """The citation as the text spells it."""
    evidence: Evidence

    def as_json(self) -> dict[str, object]:
        found = self.evidence
        row = {"text": self.text, "path": found.path, "line": found.line, "endLine": found.end_line}
        claimed = found.claimed and found.claimed.model_dump()
        notes = {"claimed": claimed, "mapped": found.mapped, "candidates": found.candidates}
        return {**row, "status": found.status.value, **{key: note for key, note in notes.items() if note}}


def check_text(text: str, root: Path, rev: str | None = None) -> list[Checked]:
    """Check every citation in a text against the commit `rev`, or else the folder as it is."""
    with _files(root, rev) as files:
        checker = Checker(files, roots=[str(root), *_other_spellings(root)], excerpts=False)
        return [Checked(spelling, evidence) for spelling, evidence in checker.check_text(text)]


def _files(root: Path, rev: str | None) -> AbstractContextManager[Files]:
    if rev is None:
        return nullcontext(WorkingTree(root))
    repository = find_repository(root)
    if not repository:
        raise Refused(f"{root} is not a git repository, so it has no {rev!r}.", "Leave out --rev.")
    return SnapshotFiles(Project(root, root.name), repository.resolve(rev))


def _other_spellings(root: Path) -> list[str]:
    """The root as `$PWD` spells it. A project reached through a link has a second absolute path."""
    here = Path(os.environ.get("PWD", root))
    return [str(folder) for folder in (here, *here.parents) if folder.resolve() == root]
