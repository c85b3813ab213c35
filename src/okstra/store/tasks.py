"""Reading and changing a task's manifest, and the line that related tasks remember of it."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, TypedDict, Unpack

from okstra.model.base import replace
from okstra.model.brief import Brief, RelatedTask
from okstra.model.manifest import NamedText
from okstra.model.task import TaskManifest, Workflow
from okstra.store.catalog import DEFAULT_GROUP, tasks_named
from okstra.store.files import write_file, write_model
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger
from okstra.store.locks import locked
from okstra.store.project import establish
from okstra.store.runs import read_versioned
from okstra.text import one_line

_MOST_SIBLINGS = 8


def read_task(task: TaskFiles) -> TaskManifest:
    return read_versioned(task.manifest, TaskManifest, "Restore it from a backup, or move the task's folder away.")


class _Registration(TypedDict, total=False):
    registration_source: Literal["run", "direct", "follow-up"]
    brief_path: str | None
    sees_uncommitted: bool
    workflow: Workflow


def register(task: TaskFiles, brief: Brief, **fields: Unpack[_Registration]) -> None:
    """Create the task or give it a new brief. `fields` are set in its manifest."""
    establish(task.project)
    now = datetime.now(UTC)
    with locked(task.lock_for("manifest")):
        blank = TaskManifest(task_key=task.key, title=brief.title, created_at=now, updated_at=now)
        manifest = read_task(task) if task.manifest.exists() else blank
        write_file(task.brief, brief.text)
        write_model(
            task.manifest, replace(manifest, title=brief.title, related=brief.related, updated_at=now, **fields)
        )


def update_task(task: TaskFiles, change: Callable[[TaskManifest], TaskManifest]) -> None:
    """Change the manifest under its lock."""
    with locked(task.lock_for("manifest")):
        write_model(task.manifest, replace(change(read_task(task)), updated_at=datetime.now(UTC)))


def remember(task: TaskFiles, text: str) -> None:
    """Store what the task concluded, for its siblings and related tasks."""
    line = one_line(text, 600)
    write_file(_own_memory(task), line, sync=False)
    _group_memory(task).append(NamedText(name=task.id, text=line), sync=False)


def recall(task: TaskFiles, related: Sequence[RelatedTask]) -> list[NamedText]:
    """The latest word of each related task and of the most recent siblings. Tasks with no group are no siblings."""
    recent = [] if task.group == DEFAULT_GROUP or task.is_review else _group_memory(task).tail(16_000)
    memories = {entry.name: entry.text for entry in recent if entry.name != task.id}
    memories = dict(list(memories.items())[-_MOST_SIBLINGS:])
    for other in (other for link in related for other in tasks_named(task.project, link.task)):
        if other != task and _own_memory(other).exists():
            memories[other.id] = _own_memory(other).read_text(encoding="utf-8", errors="replace")
    return [NamedText(name=name, text=text) for name, text in memories.items()]


def _own_memory(task: TaskFiles) -> Path:
    return task.folder / "memory.txt"


def _group_memory(task: TaskFiles) -> Ledger[NamedText]:
    return Ledger(task.folder.parent / "group-memory.jsonl", NamedText)
