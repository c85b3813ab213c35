"""Starting a run: freezing what it works from, or only showing that."""

import uuid
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime

from okstra import __version__
from okstra.app.blind_spots import blind_spots
from okstra.app.drive import carry_out, enter
from okstra.app.fix_cycle import start_over
from okstra.app.intake import Admitted, admit
from okstra.app.machines import ready_other_machines
from okstra.app.request import RunRequest
from okstra.app.route import has_other_business, way_back
from okstra.app.session import Session
from okstra.lead.announce import announcement, most_calls
from okstra.lead.inputs import gather_inputs
from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.model.events import Notice
from okstra.model.evidence import Files
from okstra.model.manifest import Inputs, RunManifest
from okstra.model.record import Caveat
from okstra.model.result import RunResult
from okstra.model.roster import Roster
from okstra.phases import load_phase
from okstra.store.layout import RunFiles
from okstra.store.project import establish, is_established
from okstra.store.runs import next_run, write_inputs
from okstra.store.settings import without_definitions
from okstra.store.tasks import register
from okstra.workspace.provenance import refuse_planted_links
from okstra.workspace.pruning import leased
from okstra.workspace.snapshots import SnapshotFiles, previewed_files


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
