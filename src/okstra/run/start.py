"""From a request to a run that may start. Nothing is created before the refusals here and in `start`."""

import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from okstra import __version__
from okstra.agents.environment import inside_worker
from okstra.agents.prices import has_price
from okstra.crosscheck.commands import require_consent
from okstra.model.base import Model
from okstra.model.code import Files, Snapshot
from okstra.model.errors import Refused
from okstra.model.events import Notice
from okstra.model.manifest import Caveat, Inputs, RunManifest, RunOptions
from okstra.model.questions import User
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.run.announce import announcement, blind_spots, most_calls
from okstra.run.answers import take_files
from okstra.run.briefs import BriefSource
from okstra.run.drive import carry_out, enter
from okstra.run.fix_cycle import in_fix_cycle, start_over, starts_over
from okstra.run.inputs import gather_inputs
from okstra.run.machines import ready_other_machines
from okstra.run.phase import Intake, Phase, load_phase
from okstra.run.related import refuse_cycles
from okstra.run.request import RunRequest, options_for, settings_for, task_and_brief, task_type_for
from okstra.run.results import RunResult
from okstra.run.route import has_other_business, way_back
from okstra.run.session import Session
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.project import establish, is_established, project_at
from okstra.store.runs import next_run, read_manifest, write_inputs
from okstra.store.settings import without_definitions
from okstra.store.tasks import read_task, register
from okstra.workspace.git.provenance import holds_executors_work, refuse_planted_links
from okstra.workspace.git.pruning import leased
from okstra.workspace.git.snapshots import SnapshotFiles, previewed_files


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


@dataclass(frozen=True)
class Preview:
    task_key: str
    task_type: str
    roster: Roster
    most_calls: int
    lines: list[str]
    prompt: str


@dataclass(frozen=True)
class Ready:
    """A run with all that it will be frozen with."""

    admitted: Admitted
    snapshot: Snapshot
    inputs: Inputs


async def start(request: RunRequest, session: Session) -> RunResult:
    admitted = admit(request, session.user)
    with pin(admitted) as snapshot:
        with SnapshotFiles(admitted.intake.task.project, snapshot.commit) as code:
            inputs = _inputs(admitted, snapshot, code)
        return await launch(Ready(admitted, snapshot, inputs), session)


def pin(admitted: Admitted) -> AbstractContextManager[Snapshot]:
    """The first step that writes anything. A project gets its `.okstra/` only if the snapshot can be taken."""
    project = admitted.intake.task.project
    seen = None if is_established(project) else admitted.phase.snapshot(admitted.intake, preview=True)
    refuse_planted_links(project)
    establish(project)
    if seen and seen.base_commit and not seen.uncommitted:  # there is nothing to store
        return nullcontext(seen)
    return leased(project, lambda: admitted.phase.snapshot(admitted.intake, preview=False))


async def launch(ready: Ready, session: Session) -> RunResult:
    intake = ready.admitted.intake
    await ready_other_machines(intake.task.project, ready.admitted.roster, ready.snapshot, intake.settings)
    set_aside = start_over(intake.task, ready.admitted.phase.profile) if intake.starts_over else []
    for notice in (*ready.admitted.notices, *set_aside):
        session.watcher(Notice(text=notice))
    return await carry_out(intake.task, intake.options.stage, lambda: _freeze(ready), session)


def preview(request: RunRequest) -> Preview:
    admitted = admit(request, None, dry_run=True)
    snapshot = admitted.phase.snapshot(admitted.intake, preview=True)
    with previewed_files(admitted.intake.task.project, snapshot) as code:
        return preview_of(Ready(admitted, snapshot, _inputs(admitted, snapshot, code)))


def preview_of(ready: Ready) -> Preview:
    phase, intake, roster = ready.admitted.phase, ready.admitted.intake, ready.admitted.roster
    briefing = phase.briefing(ready.inputs, intake.options, intake.settings)
    calls = most_calls(phase, briefing, roster)
    lines = [*ready.admitted.notices, *announcement(roster, calls, intake.settings, _caveats(ready))]
    return Preview(intake.task.key, phase.profile.name, roster, calls, lines, phase.first_prompt(briefing))


def _inputs(admitted: Admitted, snapshot: Snapshot, code: Files) -> Inputs:
    for path in admitted.intake.options.paths:
        if path != "." and not any(name == path or name.startswith(f"{path}/") for name in code.paths()):
            raise Refused(
                f"--path {path} is not in the code that the workers would see.", "Check it, or add --uncommitted."
            )
    return gather_inputs(admitted.intake, admitted.phase.profile.name, snapshot, code, admitted.given, load_phase)


def _freeze(ready: Ready) -> RunFiles:
    admitted, snapshot = ready.admitted, ready.snapshot
    intake, source = admitted.intake, admitted.source
    task, profile = intake.task, admitted.phase.profile
    caveats = _caveats(ready)
    admitted.phase.begin(intake, admitted.given)
    detour_from = way_back(task, profile, admitted.roster)
    if not (detour_from and has_other_business(task, profile)):
        register(task, intake.brief, brief_path=intake.brief_path, sees_uncommitted=source.typed)
    files = next_run(task, profile.name)
    manifest = RunManifest(
        okstra_version=__version__,
        run_id=uuid.uuid4().hex,
        task_key=task.key,
        task_type=files.task_type,
        seq=files.seq,
        first_seq=files.seq,
        created_at=datetime.now(UTC),
        options=intake.options,
        settings=without_definitions(intake.settings),
        roster=admitted.roster,
        snapshot=snapshot,
        digests=write_inputs(files, ready.inputs),
        caveats=caveats,
        detour_from=detour_from,
    )
    return enter(files, manifest)


def _caveats(ready: Ready) -> list[Caveat]:
    intake = ready.admitted.intake
    return blind_spots(
        intake.task.project, ready.snapshot, ready.admitted.roster, intake.settings, intake.options.repro
    )
