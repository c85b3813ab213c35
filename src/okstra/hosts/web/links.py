"""The site's addresses."""

from dataclasses import dataclass
from urllib.parse import quote

from okstra.store.layout import RunFiles, TaskFiles


@dataclass(frozen=True)
class Links:
    token: str

    @property
    def home(self) -> str:
        return self._to()

    def task(self, task: TaskFiles) -> str:
        return self._to("tasks", task.group, task.id)

    def report(self, run: RunFiles) -> str:
        return self._to("tasks", run.task.group, run.task.id, run.task_type, str(run.seq))

    def _to(self, *parts: str) -> str:
        return f"/{'/'.join(quote(part, safe='') for part in parts)}?token={self.token}"
