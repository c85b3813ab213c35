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
from okstra.run.phase import NewRun, Phase, load_phase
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
    new_run: NewRun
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
    new_run = NewRun(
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
    roster = phase.roster(new_run)
    refuse_unpriced(roster, new_run.settings)
    _require_consent_to_repro(phase, new_run)
    notices = [f"Task {task.key}: {task_type}{why}.", *remarks, *brief.warnings]
    given = phase.admit(new_run)
    new_run = replace(new_run, options=phase.options(new_run, given))
    notices += _left_behind(task, phase, new_run.options.stage)
    return Admitted(phase=phase, new_run=new_run, roster=roster, given=given, source=source, notices=notices)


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


def _require_consent_to_repro(phase: Phase, new_run: NewRun) -> None:
    if new_run.options.repro and holds_executors_work(new_run.task.project, phase.snapshot(new_run, preview=True)):
        require_consent(new_run.settings)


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
        with SnapshotFiles(admitted.new_run.task.project, snapshot.commit) as code:
            inputs = _inputs(admitted, snapshot, code)
        return await launch(Ready(admitted, snapshot, inputs), session)


def pin(admitted: Admitted) -> AbstractContextManager[Snapshot]:
    """The first step that writes anything. A project gets its `.okstra/` only if the snapshot can be taken."""
    project = admitted.new_run.task.project
    seen = None if is_established(project) else admitted.phase.snapshot(admitted.new_run, preview=True)
    refuse_planted_links(project)
    establish(project)
    if seen and seen.base_commit and not seen.uncommitted:  # there is nothing to store
        return nullcontext(seen)
    return leased(project, lambda: admitted.phase.snapshot(admitted.new_run, preview=False))


async def launch(ready: Ready, session: Session) -> RunResult:
    new_run = ready.admitted.new_run
    await ready_other_machines(new_run.task.project, ready.admitted.roster, ready.snapshot, new_run.settings)
    set_aside = start_over(new_run.task, ready.admitted.phase.profile) if new_run.starts_over else []
    for notice in (*ready.admitted.notices, *set_aside):
        session.watcher(Notice(text=notice))
    return await carry_out(new_run.task, new_run.options.stage, lambda: _freeze(ready), session)


def preview(request: RunRequest) -> Preview:
    admitted = admit(request, None, dry_run=True)
    snapshot = admitted.phase.snapshot(admitted.new_run, preview=True)
    with previewed_files(admitted.new_run.task.project, snapshot) as code:
        return preview_of(Ready(admitted, snapshot, _inputs(admitted, snapshot, code)))


def preview_of(ready: Ready) -> Preview:
    phase, new_run, roster = ready.admitted.phase, ready.admitted.new_run, ready.admitted.roster
    briefing = phase.briefing(ready.inputs, new_run.options, new_run.settings)
    calls = most_calls(phase, briefing, roster)
    lines = [*ready.admitted.notices, *announcement(roster, calls, new_run.settings, _caveats(ready))]
    return Preview(new_run.task.key, phase.profile.name, roster, calls, lines, phase.first_prompt(briefing))


def _inputs(admitted: Admitted, snapshot: Snapshot, code: Files) -> Inputs:
    for path in admitted.new_run.options.paths:
        if path != "." and not any(name == path or name.startswith(f"{path}/") for name in code.paths()):
            raise Refused(
                f"--path {path} is not in the code that the workers would see.", "Check it, or add --uncommitted."
            )
    return gather_inputs(admitted.new_run, admitted.phase.profile.name, snapshot, code, admitted.given, load_phase)


def _freeze(ready: Ready) -> RunFiles:
    admitted, snapshot = ready.admitted, ready.snapshot
    new_run, source = admitted.new_run, admitted.source
    task, profile = new_run.task, admitted.phase.profile
    caveats = _caveats(ready)
    admitted.phase.begin(new_run, admitted.given)
    detour_from = way_back(task, profile, admitted.roster)
    if not (detour_from and has_other_business(task, profile)):
        register(task, new_run.brief, brief_path=new_run.brief_path, sees_uncommitted=source.typed)
    files = next_run(task, profile.name)
    manifest = RunManifest(
        okstra_version=__version__,
        run_id=uuid.uuid4().hex,
        task_key=task.key,
        task_type=files.task_type,
        seq=files.seq,
        first_seq=files.seq,
        created_at=datetime.now(UTC),
        options=new_run.options,
        settings=without_definitions(new_run.settings),
        roster=admitted.roster,
        snapshot=snapshot,
        digests=write_inputs(files, ready.inputs),
        caveats=caveats,
        detour_from=detour_from,
    )
    return enter(files, manifest)


def _caveats(ready: Ready) -> list[Caveat]:
    new_run = ready.admitted.new_run
    return blind_spots(
        new_run.task.project, ready.snapshot, ready.admitted.roster, new_run.settings, new_run.options.repro
    )
