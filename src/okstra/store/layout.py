"""Where everything lives. Nothing here writes."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# A branch's reviews are kept as the runs of a task would be, in a group that no slug can name.
REVIEWS = "_reviews"


def okstra_home() -> Path:
    return Path(os.environ.get("OKSTRA_HOME") or "~/.okstra").expanduser().absolute()


@dataclass(frozen=True)
class Project:
    root: Path
    id: str

    @cached_property
    def folder(self) -> Path:
        return self.root / ".okstra"

    @cached_property
    def tasks(self) -> Path:
        return self.folder / "tasks"

    def group_folder(self, group: str) -> Path:
        return self.folder / "reviews" if group == REVIEWS else self.tasks / group

    def task(self, group: str, task_id: str) -> "TaskFiles":
        return TaskFiles(self, group, task_id)

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


@dataclass(frozen=True)
class TaskFiles:
    project: Project
    group: str
    id: str

    @property
    def key(self) -> str:
        return f"{self.project.id}:{self.group}:{self.id}"

    @cached_property
    def folder(self) -> Path:
        return self.project.group_folder(self.group) / self.id

    @property
    def is_review(self) -> bool:
        return self.group == REVIEWS

    @property
    def manifest(self) -> Path:
        return self.folder / "task-manifest.json"

    @property
    def brief(self) -> Path:
        return self.folder / "brief.md"

    @property
    def asks(self) -> "RunFiles":
        """The journal and logs of all the user's questions about findings. The task's manifest lists no such run."""
        return self.run("ask", 1)

    def lock(self, stage: int | None = None) -> Path:
        """Held for as long as a command drives the task, or that stage of it."""
        return self.lock_for("run" if stage is None else f"stage-{stage}")

    @property
    def start_lock(self) -> Path:
        """Held for a moment by whoever looks at those locks and acts on what they see."""
        return self.lock_for("start")

    @property
    def going_on_lock(self) -> Path:
        """Held by a command that goes on between runs: to another phase or stage, or after a usage limit."""
        return self.lock_for("going-on")

    def stage_locks(self) -> list[Path]:
        return list(self.lock().parent.glob("stage-*"))

    def lock_for(self, purpose: str) -> Path:
        return self.folder / ".locks" / purpose

    def run(self, task_type: str, seq: int) -> "RunFiles":
        return RunFiles(self, task_type, seq)


@dataclass(frozen=True)
class RunFiles:
    task: TaskFiles
    task_type: str
    seq: int

    @cached_property
    def folder(self) -> Path:
        return self.task.folder.joinpath("runs", self.task_type)

    def file(self, subfolder: str, name: str, extension: str) -> Path:
        return self.folder / f"{subfolder}/{name}-{self.task_type}-{self.seq:03}{extension}"

    def state(self, name: str, extension: str = ".json") -> Path:
        return self.file("state", name, extension)

    def report(self, extension: str) -> Path:
        return self.file("reports", "final-report", extension)

    @property
    def manifest(self) -> Path:
        return self.file("manifests", "run-manifest", ".json")

    @property
    def record(self) -> Path:
        return self.report(".data.json")

    @property
    def events(self) -> Path:
        return self.file("logs", "events", ".jsonl")

    @property
    def errors(self) -> Path:
        return self.file("logs", "errors", ".jsonl")
