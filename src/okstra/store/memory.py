"""What the tasks of a group have concluded, for their siblings to know."""

from collections.abc import Sequence
from pathlib import Path

from okstra.model.brief import RelatedTask
from okstra.model.manifest import NamedText
from okstra.rules.text import one_line
from okstra.store.catalog import DEFAULT_GROUP, tasks_named
from okstra.store.files import write_file
from okstra.store.layout import TaskFiles
from okstra.store.ledger import Ledger

_MOST_SIBLINGS = 8


def remember(task: TaskFiles, text: str) -> None:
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
