"""From a request to a run that may start. Every refusal happens here, before anything is created."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from okstra.agents.environment import inside_worker
from okstra.agents.prices import has_price
from okstra.agents.roster import WRITER, choose_roster
from okstra.app.answer import take_files
from okstra.app.brief_source import BriefSource, brief_file
from okstra.app.fix_cycle import in_fix_cycle, starts_over
from okstra.app.identity import refuse_two_names, task_for
from okstra.app.related import refuse_cycles
from okstra.app.tasks import find_task, project_at
from okstra.lead.phase import Intake, Phase
from okstra.lead.sandboxing import require_consent
from okstra.model.base import Model
from okstra.model.brief import Brief
from okstra.model.errors import Damaged, Refused
from okstra.model.manifest import RunOptions
from okstra.model.questions import User
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.phases import load_phase, phase_names
from okstra.rules.brief import parse_brief
from okstra.rules.routing import entry_phase
from okstra.store.layout import Project, TaskFiles
from okstra.store.runs import read_manifest
from okstra.store.settings import load_settings
from okstra.store.tasks import read_task
from okstra.workspace.authorship import holds_executors_work


@dataclass(frozen=True, kw_only=True)
class RunRequest:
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
    all_stages: bool = False
    yes: bool = False


@dataclass(frozen=True, kw_only=True)
class Admitted:
    phase: Phase
    intake: Intake
    roster: Roster
    given: Model | None
    source: BriefSource
    notices: list[str]


def admit(request: RunRequest, user: User | None, *, dry_run: bool = False) -> Admitted:
    refuse_inside_worker()
    project = project_at(request.root)
    task, source, brief = _task_and_brief(project, request)
    settings, remarks = _settings(task, request)
    refuse_cycles(task, brief.related)
    task_type, why = _task_type(request, task, brief)
    phase = load_phase(task_type)
    _refuse_idle_options(request.options, phase)
    _take_answers(task, request, dry_run)
    intake = Intake(
        task=task,
        brief=brief,
        settings=settings,
        options=in_fix_cycle(task, phase.profile, _options(project, request.options, source)),
        user=user,
        yes=request.yes,
        dry_run=dry_run,
        starts_over=starts_over(task, phase.profile, request.options),
    )
    roster = phase.roster(intake)
    refuse_unpriced(roster, intake.settings)
    _require_consent_to_repro(phase, intake)
    notices = [f"Task {task.key}: {task_type}{why}.", *remarks, *brief.warnings]
    given = phase.admit(intake)
    intake = replace(intake, options=phase.options(intake, given))
    notices += _left_behind(task, task_type, intake.options.stage)
    return Admitted(phase=phase, intake=intake, roster=roster, given=given, source=source, notices=notices)


def suggestion(request: RunRequest) -> tuple[str, str]:
    """The phase that the request would run, and its roster as `--workers` spells it."""
    project = project_at(request.root)
    task, _, brief = _task_and_brief(project, request)
    settings, _ = _settings(task, request)
    workers = settings.workers or [*(worker.provider for worker in choose_roster(settings).analysers), WRITER]
    return _task_type(request, task, brief)[0], ",".join(workers)


def refuse_inside_worker() -> None:
    if inside_worker():
        raise Refused("This is one of okstra's own workers, and a worker cannot start a run.", "Do the job yourself.")


def refuse_unpriced(roster: Roster, settings: Settings) -> None:
    for worker in roster.everyone if settings.max_cost else []:
        if not has_price(worker, settings):
            raise Refused(
                f"--max-cost cannot be kept: the price of {worker.id}'s model ({worker.model}) is unknown.",
                "Name a model whose price is known, or cap the run with --max-calls.",
            )


def _require_consent_to_repro(phase: Phase, intake: Intake) -> None:
    if intake.options.repro and holds_executors_work(intake.task.project, phase.snapshot(intake, preview=True)):
        require_consent(intake.settings)


def _settings(task: TaskFiles, request: RunRequest) -> tuple[Settings, list[str]]:
    """And what to say of them. A task that goes on must not fall back to a vendor whom the user had left out."""
    settings, _, ignored = load_settings(task.project.root, request.flags)
    if settings.workers or request.brief or not (kept := _last_named(task)):
        return settings, ignored
    workers = kept if WRITER in kept else [*kept, WRITER]  # later phases cannot build on findings alone
    return settings.but(workers=workers), [*ignored, "It keeps the workers of its last run (--workers picks others)."]


def _last_named(task: TaskFiles) -> list[str]:
    """The workers of the task's last run, unless okstra chose them."""
    for run in read_task(task).runs[-1:]:
        with suppress(Damaged):  # the way out of a damaged run is to start another
            return read_manifest(task.run(run.task_type, run.seq)).settings.workers or []
    return []


def _take_answers(task: TaskFiles, request: RunRequest, dry_run: bool) -> None:
    if dry_run and (request.responses or request.resume_clarification):
        raise Refused("A dry run takes in no answers.", "Give them with `okstra answer --file`, then try it again.")
    take_files(task, request.responses, also_stored=request.resume_clarification)


def _left_behind(task: TaskFiles, task_type: str, stage: int | None) -> Iterator[str]:
    """Typing the same command again is not resuming, and the user may not know that."""
    if not task.manifest.exists():
        return
    known = read_task(task)
    earlier = [run for run in known.runs if (run.task_type, run.stage) == (task_type, stage)]
    if earlier and not earlier[-1].published:
        yield f"This starts afresh. `okstra resume` would go on with the unfinished run {earlier[-1].seq} instead."
    if waiting := known.workflow.open_questions:
        yield f"It runs without your answer to {', '.join(waiting)}."


def _refuse_idle_options(options: RunOptions, phase: Phase) -> None:
    for name in sorted(options.model_dump(exclude_defaults=True, by_alias=False).keys() - phase.profile.options):
        flag = "--path" if name == "paths" else f"--{name.replace('_', '-')}"
        raise Refused(f"{flag} means nothing to {phase.profile.name}.", "Leave it out, or check --task-type.")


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


def _task_type(request: RunRequest, task: TaskFiles, brief: Brief) -> tuple[str, str]:
    """The phase, and why it was chosen."""
    known = read_task(task) if task.manifest.exists() else None
    if request.task_type:
        return request.task_type, ""
    if known and (recommended := known.workflow.next_recommended_phase) in phase_names():
        return str(recommended), ", the task's next phase (--task-type picks another)"
    if known and known.runs:
        return known.runs[-1].task_type, ", as last time (--task-type picks another)"
    chosen = brief.task_type or entry_phase(brief, reproducible=bool(request.options.repro))
    return chosen, ", going by the brief (--task-type picks another)"


def _options(project: Project, options: RunOptions, source: BriefSource) -> RunOptions:
    uncommitted = options.uncommitted or (source.typed and options.base_ref is None)
    return options.but(uncommitted=uncommitted, paths=[in_project(project, path) for path in options.paths])


def in_project(project: Project, path: str) -> str:
    """A path may be given from the current folder or from the project's root."""
    inside = [
        place for base in (Path.cwd(), project.root) if (place := (base / path).resolve()).is_relative_to(project.root)
    ]
    if not inside:
        raise Refused(f"--path {path} is outside the project.", f"Name a file or folder under {project.root}.")
    return project.relative(next((place for place in inside if place.exists()), inside[-1]))
