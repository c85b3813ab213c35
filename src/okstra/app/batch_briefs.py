"""The briefs of a batch: finding them, and telling what is left to do for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from okstra.app.brief_source import brief_file
from okstra.app.identity import task_for
from okstra.app.request import RunRequest
from okstra.app.results import result_of
from okstra.app.resume import ResumeRequest, resume
from okstra.app.session import Session
from okstra.app.start import start
from okstra.model.errors import Refused
from okstra.model.result import RunResult
from okstra.model.task import RunEntry
from okstra.model.words import RunOutcome
from okstra.phases import load_phase
from okstra.rules.brief import parse_brief
from okstra.rules.routing import entry_phase
from okstra.store.layout import Project, RunFiles, TaskFiles
from okstra.store.runs import read_manifest, read_record
from okstra.store.tasks import read_task

_SUFFIXES = (".md", ".markdown", ".txt")


def find_briefs(places: Sequence[Path]) -> list[Path]:
    """Each once, in the order given. A file that is missing stays in, to be reported with the rest."""
    found: dict[Path, Path] = {}
    for place in places:
        for path in sorted(_briefs_in(place)) if place.is_dir() else [place]:
            found.setdefault(path.resolve(), path)
    if not found:
        where = ", ".join(map(str, places))
        raise Refused(f"There is no brief in {where}.", f"In a folder, briefs end in {', '.join(_SUFFIXES)}.")
    return list(found.values())


def _briefs_in(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in _SUFFIXES and path.stem.lower() != "readme" and not hidden and path.is_file():
            yield path


@dataclass(frozen=True)
class Job:
    task: TaskFiles
    request: RunRequest
    earlier: RunEntry | None
    """The last run of this phase, if the brief read then as it does now."""

    def result(self) -> RunResult | None:
        """The earlier run's, unless resuming could improve on it."""
        if not (self.earlier and self.earlier.published) or self._can_go_on(self.earlier):
            return None
        files = _files(self.task, self.earlier)
        return result_of(files, read_record(files.record))

    async def carry_out(self, session: Session) -> RunResult:
        if not self.earlier:
            return await start(self.request, session)
        frozen = read_manifest(_files(self.task, self.earlier)).settings
        again = ResumeRequest.continuing(self.request)
        caps = {name: value for name, value in again.flags.items() if value != getattr(frozen, name)}
        return await resume(replace(again, task=self.task.key, task_type=self.earlier.task_type, flags=caps), session)

    def _can_go_on(self, run: RunEntry) -> bool:
        if run.outcome is RunOutcome.WAITING:
            workflow = read_task(self.task).workflow
            return not (workflow.open_questions or workflow.awaiting_approval)
        return run.outcome is not RunOutcome.COMPLETED and run.failed_calls > 0


def job_for(project: Project, path: Path, common: RunRequest) -> Job:
    """The phase comes from the brief, never from the task's state: a second batch must not move every task on."""
    source = brief_file(path)
    brief = parse_brief(source.text)
    task = task_for(project, brief, source.path, group=common.task_group)
    task_type = load_phase(common.task_type or brief.task_type or entry_phase(brief)).profile.name
    runs = read_task(task).runs if task.manifest.exists() else []
    last = next((run for run in reversed(runs) if run.task_type == task_type), None)
    unchanged = last and read_manifest(_files(task, last)).digests.get("brief") == brief.sha256
    return Job(task, replace(common, brief=source, task_type=task_type), last if unchanged else None)


def _files(task: TaskFiles, run: RunEntry) -> RunFiles:
    return task.run(run.task_type, run.seq)
