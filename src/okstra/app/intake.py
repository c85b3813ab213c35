"""From a request to a run that may start. Nothing is created before the refusals here and in `start`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from okstra.agents.environment import inside_worker
from okstra.agents.prices import has_price
from okstra.app.answer import take_files
from okstra.app.brief_source import BriefSource
from okstra.app.fix_cycle import in_fix_cycle, starts_over
from okstra.app.related import refuse_cycles
from okstra.app.request import RunRequest, options_for, settings_for, task_and_brief, task_type_for
from okstra.app.tasks import project_at
from okstra.lead.phase import Intake, Phase
from okstra.lead.sandboxing import require_consent
from okstra.model.base import Model
from okstra.model.errors import Refused
from okstra.model.manifest import RunOptions
from okstra.model.questions import User
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.phases import load_phase
from okstra.store.layout import TaskFiles
from okstra.store.runs import read_manifest
from okstra.store.tasks import read_task
from okstra.workspace.authorship import holds_executors_work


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
    task, source, brief = task_and_brief(project, request)
    settings, remarks = settings_for(task, request)
    refuse_cycles(task, brief.related)
    task_type, why = task_type_for(request, task, brief)
    phase = load_phase(task_type)
    _refuse_idle_options(request.options, phase)
    _take_answers(task, request, dry_run)
    intake = Intake(
        task=task,
        brief=brief,
        brief_path=source.path_in(project),
        settings=settings,
        options=in_fix_cycle(task, phase.profile, options_for(project, request.options, source)),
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
    notices += _left_behind(task, phase, intake.options.stage)
    return Admitted(phase=phase, intake=intake, roster=roster, given=given, source=source, notices=notices)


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


def _take_answers(task: TaskFiles, request: RunRequest, dry_run: bool) -> None:
    if dry_run and (request.responses or request.resume_clarification):
        raise Refused("A dry run takes in no answers.", "Give them with `okstra answer --file`, then try it again.")
    take_files(task, request.responses, also_stored=request.resume_clarification)


def _left_behind(task: TaskFiles, phase: Phase, stage: int | None) -> Iterator[str]:
    """Typing the same command again is not resuming, and the user may not know that."""
    if not task.manifest.exists():
        return
    known = read_task(task)
    earlier = [run for run in known.runs if (run.task_type, run.stage) == (phase.profile.name, stage)]
    if earlier and not earlier[-1].published:
        with suppress(Refused):  # as resuming would be
            phase.readmit(task, read_manifest(task.run(phase.profile.name, earlier[-1].seq)))
            yield f"This starts afresh. `okstra resume` would go on with the unfinished run {earlier[-1].seq} instead."
    if waiting := known.workflow.open_questions:
        yield f"It runs without your answer to {', '.join(waiting)}."


def _refuse_idle_options(options: RunOptions, phase: Phase) -> None:
    for name in sorted(options.model_dump(exclude_defaults=True, by_alias=False).keys() - phase.profile.options):
        flag = "--path" if name == "paths" else f"--{name.replace('_', '-')}"
        raise Refused(f"{flag} means nothing to {phase.profile.name}.", "Leave it out, or check --task-type.")
