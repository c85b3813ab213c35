"""A request for a run, and what it leaves unsaid: which task, which phase, which workers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from okstra.agents.roster import WRITER, choose_roster
from okstra.model.base import replace
from okstra.model.brief import Brief
from okstra.model.errors import Damaged, Refused
from okstra.model.manifest import Profile, RunOptions
from okstra.model.settings import Settings
from okstra.run.answers import replies_in
from okstra.run.brief import parse_brief
from okstra.run.briefs import BriefSource, brief_file
from okstra.run.fix_cycle import in_fix_cycle, starts_over
from okstra.run.naming import task_id_in
from okstra.run.phase import NewRun, load_phase, phase_names
from okstra.run.related import refuse_cycles
from okstra.run.route import position_of, runs_on_route
from okstra.run.routing import BY_A_CALL, DEAREST, entry_phase
from okstra.store.catalog import DEFAULT_GROUP, find_task, tasks_named
from okstra.store.layout import Project, TaskFiles
from okstra.store.project import project_at
from okstra.store.runs import read_manifest
from okstra.store.settings import load_settings
from okstra.store.tasks import read_task
from okstra.text import slug


class StartRequest(Protocol):
    """What `start` and `preview` take."""

    def resolve(self) -> NewRun:
        """Fill in what was left unsaid. It writes nothing and asks nobody."""


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """A request to run one phase of a task."""

    root: Path | None = None
    brief: BriefSource | None = None
    """None for a task that has one already."""
    task_key: str | None = None
    task_group: str | None = None
    task_id: str | None = None
    task_type: str | None = None
    flags: Mapping[str, object] = field(default_factory=dict)
    """Settings, by field name."""
    options: RunOptions = field(default_factory=RunOptions)
    responses: Sequence[Path] = ()
    """Files of answers, taken in before the run."""
    resume_clarification: bool = False
    """Also take in those under the task's `user-responses/`."""
    from_brief: bool = False
    """The brief decides the phase, even if the task has gone further."""
    all_stages: bool = False
    yes: bool = False

    def resolve(self) -> NewRun:
        project = project_at(self.root)
        task, source, brief = _task_and_brief(project, self)
        settings, remarks = _settings_for(task, self)
        refuse_cycles(task, brief.related)
        task_type, why = _task_type_for(self, task, brief)
        phase = load_phase(task_type or DEAREST)
        _refuse_idle_options(self.options, phase.profile)
        return NewRun(
            task=task,
            phase=phase,
            brief=brief,
            brief_path=source.path_in(project),
            brief_is_typed=source.typed,
            settings=settings,
            options=in_fix_cycle(task, phase.profile, _options_for(project, self.options, source)),
            notices=[f"Task {task.key}: {task_type or BY_A_CALL}{why}.", *remarks, *brief.warnings],
            answers=replies_in(task, self.responses, also_stored=self.resume_clarification),
            yes=self.yes,
            starts_over=starts_over(task, phase.profile, self.options),
        )


def leaves_phase_open(request: RunRequest) -> bool:
    """Whether a call has to choose the request's phase."""
    if request.task_type:
        return False
    task, _, brief = _task_and_brief(project_at(request.root), request)
    return _task_type_for(request, task, brief)[0] is None


def suggestion(request: RunRequest) -> tuple[str | None, str]:
    """The phase that the request would run, if that is decided, and its roster as `--workers` spells it."""
    project = project_at(request.root)
    task, _, brief = _task_and_brief(project, request)
    settings, _ = _settings_for(task, request)
    workers = settings.workers or [*(worker.provider for worker in choose_roster(settings).analysers), WRITER]
    return _task_type_for(request, task, brief)[0], ",".join(workers)


def in_project(project: Project, path: str) -> str:
    """Spell a path from the project's root. It may be given from there or from the current folder."""
    inside = [
        place for base in (Path.cwd(), project.root) if (place := (base / path).resolve()).is_relative_to(project.root)
    ]
    if not inside:
        raise Refused(f"--path {path} is outside the project.", f"Name a file or folder under {project.root}.")
    return project.relative(next((place for place in inside if place.exists()), inside[-1]))


def task_for(
    project: Project,
    brief: Brief,
    path: Path | None,
    *,
    key: str | None = None,
    group: str | None = None,
    task_id: str | None = None,
) -> TaskFiles:
    """Find or name a brief's task: as the user says, else by its front matter, else by a name made from it."""
    group = group or brief.task_group
    if key:
        group, task_id = _split_key(project, key, group)
    task_id = slug(task_id) if task_id else task_id_in(project, brief, path)
    if group is None and tasks_named(project, task_id):
        return find_task(project, task_id)
    return project.task(slug(group or DEFAULT_GROUP), task_id)


def _task_and_brief(project: Project, request: RunRequest) -> tuple[TaskFiles, BriefSource, Brief]:
    refuse_two_names(request.task_key, request.task_group, request.task_id)
    if request.brief is None:
        task = _existing_task(project, request)
        source = _stored_brief(task)
        return task, source, parse_brief(source.text)
    brief = parse_brief(request.brief.text)
    task = task_for(
        project, brief, request.brief.path, key=request.task_key, group=request.task_group, task_id=request.task_id
    )
    return task, request.brief, brief


def _existing_task(project: Project, request: RunRequest) -> TaskFiles:
    name = request.task_key or request.task_id
    if name is None:
        raise Refused("There is no brief.", 'Give a file, `-`, or a sentence: okstra run "what goes wrong"')
    return find_task(project, name if ":" in name or not request.task_group else f"{request.task_group}:{name}")


def _stored_brief(task: TaskFiles) -> BriefSource:
    """The user's own file as it is today, or failing that the task's copy."""
    manifest, root = read_task(task), task.project.root
    own = (root / manifest.brief_path).resolve() if manifest.brief_path else None
    if own and own.is_relative_to(root) and own.is_file():
        return brief_file(own)
    return BriefSource(brief_file(task.brief).text, typed=manifest.sees_uncommitted)


def _task_type_for(request: RunRequest, task: TaskFiles, brief: Brief) -> tuple[str | None, str]:
    """The phase, and why it was chosen. It is None if a call has to choose."""
    known = read_task(task) if task.manifest.exists() and not request.from_brief else None
    if request.task_type:
        return request.task_type, ""
    if known and (recommended := known.workflow.next_recommended_phase) in phase_names():
        return str(recommended), ", its next phase"
    if known and (earlier := [run for run in known.runs if load_phase(run.task_type).profile.of_tasks] or known.runs):
        return earlier[-1].task_type, ", as last time (--task-type picks another)"
    if chosen := entry_phase(brief, request.options):
        return chosen, f", going by {'the brief' if brief.task_type else '--repro'} (--task-type picks another)"
    return None, " (--task-type spares it)"


def _settings_for(task: TaskFiles, request: RunRequest) -> tuple[Settings, list[str]]:
    """Load the run's settings, with the notices about them.

    A task that goes on keeps its workers, since it must not fall back to a vendor whom the user had left out.
    """
    settings, _, ignored = load_settings(task.project.root, request.flags)
    goes_on = task.manifest.exists() and (request.task_key or not request.brief)
    if settings.workers or not (goes_on and (kept := _last_named(task))):
        return settings, ignored
    workers = kept if WRITER in kept else [*kept, WRITER]  # later phases cannot build on findings alone
    return replace(settings, workers=workers), [*ignored, f"It keeps --workers {','.join(workers)}."]


def _last_named(task: TaskFiles) -> list[str]:
    """The workers of the task's last run, unless okstra chose them. A quick run's count only if there is no other."""
    for run in reversed(runs_on_route(task) or list(filter(position_of, read_task(task).runs))):
        with suppress(Damaged):  # the way out of a damaged run is to start another
            return read_manifest(task.run(run.task_type, run.seq)).settings.workers or []
    return []


def _refuse_idle_options(options: RunOptions, profile: Profile) -> None:
    for name in sorted(options.model_dump(exclude_defaults=True, by_alias=False).keys() - profile.options):
        flag = "--path" if name == "paths" else f"--{name.replace('_', '-')}"
        raise Refused(f"{flag} means nothing to {profile.name}.", "Leave it out, or check --task-type.")


def _options_for(project: Project, options: RunOptions, source: BriefSource) -> RunOptions:
    uncommitted = options.uncommitted or (source.typed and options.base_ref is None)
    return replace(options, uncommitted=uncommitted, paths=[in_project(project, path) for path in options.paths])


def refuse_two_names(key: str | None, group: str | None, task_id: str | None) -> None:
    parts = reversed(key.split(":")) if key else ()
    for part, (flag, named) in zip(parts, [("--task-id", task_id), ("--task-group", group)], strict=False):
        if named and slug(named) != slug(part):
            raise Refused(f"--task-key {key} and {flag} {named} name different tasks.", "Leave one of them out.")


def _split_key(project: Project, key: str, group: str | None) -> tuple[str | None, str]:
    match key.split(":"):
        case [task_id]:
            return group, task_id
        case [named, task_id]:
            return named, task_id
        case [owner, named, task_id] if slug(owner) == project.id:
            return named, task_id
    raise Refused(f"“{key}” is not a task key of this project.", f"A key reads {project.id}:GROUP:ID.")
