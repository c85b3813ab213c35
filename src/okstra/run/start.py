"""The one way from a request to a run, for tasks and reviews alike.

A request resolves to a `NewRun`, which is admitted, confirmed, locked, prepared and frozen as a `RunManifest`. From
that `drive` makes a `Run`, executes its phase and publishes the record.
"""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

from okstra import __version__
from okstra.agents.environment import inside_worker
from okstra.agents.prices import has_price
from okstra.agents.redaction import keep_command, shown_command, users_redactor, with_commands
from okstra.crosscheck.commands import require_consent
from okstra.crosscheck.graph import previewed
from okstra.model.base import Model, replace
from okstra.model.code import Snapshot
from okstra.model.errors import Refused
from okstra.model.events import Notice
from okstra.model.manifest import Caveat, RunManifest, RunOptions
from okstra.model.questions import Channel, User, waits
from okstra.model.roster import Roster
from okstra.model.settings import Settings
from okstra.run.announce import announcement, blind_spots, most_calls
from okstra.run.answers import answer, as_if_answered
from okstra.run.detach import detach
from okstra.run.drive import drive, driving, enter
from okstra.run.fix_cycle import start_over
from okstra.run.inputs import gather_inputs
from okstra.run.machines import refuse_unready_machines, ship_code
from okstra.run.phase import NewRun
from okstra.run.price import price_from
from okstra.run.request import RunRequest, StartRequest, leaves_phase_open
from okstra.run.results import RunResult
from okstra.run.route import has_other_business, way_back
from okstra.run.routing import choose_phase, forget_call, take_over_call
from okstra.run.session import Session
from okstra.store.layout import RunFiles
from okstra.store.project import establish
from okstra.store.questions import QuestionLedger
from okstra.store.runs import next_run, read_manifest, write_inputs
from okstra.store.settings import without_definitions
from okstra.store.tasks import read_task, register
from okstra.workspace.git.provenance import holds_executors_work, refuse_planted_links
from okstra.workspace.git.pruning import leased
from okstra.workspace.git.snapshots import SnapshotFiles, previewed_files
from okstra.workspace.sandbox_trial import sandbox_problem
from okstra.workspace.threads import UserFromThread, entered_in_thread, in_thread

NO_PROOFS = "no-proofs"
# The stages of one command start in turn, since `--approve` is only recorded while no other stage holds a lock.
_starting: WeakValueDictionary[Path, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Preview:
    """What a dry run shows."""

    task_key: str
    task_type: str | None
    """None if a call will choose it."""
    roster: Roster
    most_calls: int
    lines: list[str]
    prompt: str


async def start(request: StartRequest, session: Session) -> RunResult:
    """Start the run, and drive it to its result or leave it to a background process."""
    new_run = await in_thread(admit, request, session.user and UserFromThread(session.user))
    await refuse_unready_machines(new_run.roster, new_run.snapshot, new_run.settings)
    # Before the lock, so that saying no leaves no `.okstra/` behind.
    new_run = replace(new_run, given=await in_thread(new_run.phase.confirm, new_run))
    task, stage = new_run.task, new_run.options.stage
    async with AsyncExitStack() as held:
        async with _starting.setdefault(task.folder, asyncio.Lock()):
            await in_thread(establish, task.project)  # the first write: the lock lies in `.okstra/`
            await held.enter_async_context(entered_in_thread(driving(task, stage)))
            if isinstance(request, RunRequest) and await in_thread(leaves_phase_open, request):
                new_run = await _routed(request, new_run, session)
            price = [] if session.is_batch else await in_thread(_price, new_run)  # a batch goes no further
            new_run = await in_thread(_prepare, new_run)
            async with entered_in_thread(_stored_snapshot(new_run)) as snapshot:
                files, notices = await in_thread(_freeze, replace(new_run, snapshot=snapshot))
        for notice in (*new_run.notices, *notices, *price):
            session.watcher(Notice(text=notice))
        if not session.detach:
            return await drive(files, session)
    return await detach(files, stage)


def preview(request: StartRequest) -> Preview:
    """Say what `start` would do. Nothing is written and nobody is called."""
    new_run = admit(request, dry_run=True)
    if new_run.answers:
        raise Refused("A dry run takes in no answers.", "Give them with `okstra answer --file`, then try it again.")
    phase, roster, project = new_run.phase, new_run.roster, new_run.task.project
    new_run, caveats = _under_conditions(new_run)
    trusted = new_run.trusted_commit
    with SnapshotFiles(project, trusted) if trusted else previewed_files(project, new_run.snapshot) as code:
        inputs = gather_inputs(new_run, code)
    briefing = phase.briefing(inputs, new_run.options, with_commands(new_run.settings, shown_command))
    briefing, of_the_graph = previewed(briefing)
    is_open = isinstance(request, RunRequest) and leaves_phase_open(request)
    calls = most_calls(phase, briefing, roster) + is_open
    supposing = [f"What follows supposes that it chooses {phase.profile.name}."] if is_open else []
    notices = [*new_run.notices, *supposing, *briefing.inputs.warnings, *of_the_graph, *_price(new_run)]
    lines = [*notices, *announcement(roster, calls, new_run.settings, caveats)]
    task_type = None if is_open else phase.profile.name
    return Preview(new_run.task.key, task_type, roster, calls, lines, phase.first_prompt(briefing))


def admit(request: StartRequest, user: User | None = None, *, dry_run: bool = False) -> NewRun:
    """Refuse a run that cannot be done, or fill in its roster, inputs and code. It writes nothing and asks nobody."""
    refuse_inside_worker()
    asked = replace(request.resolve(), user=user, dry_run=dry_run)
    phase = asked.phase
    new_run = replace(asked, task=as_if_answered(asked.task, asked.answers))  # an answer may be what lets it start
    new_run = replace(new_run, roster=phase.roster(new_run))
    refuse_unpriced(new_run.roster, new_run.settings)
    _refuse_undefined_servers(new_run.settings)
    new_run = _with_given(new_run, phase.admit(new_run))
    new_run = replace(new_run, snapshot=phase.snapshot(new_run, preview=True))
    refuse_planted_links(new_run.task.project)
    _refuse_absent_paths(new_run)
    if new_run.options.repro and holds_executors_work(new_run.task.project, new_run.snapshot):
        require_consent(new_run.settings)
    return replace(new_run, task=asked.task, notices=[*asked.notices, *_left_behind(new_run)])


async def _routed(request: RunRequest, new_run: NewRun, session: Session) -> NewRun:
    """Have a call choose the first phase, and admit the request for that one."""
    async with entered_in_thread(_stored_snapshot(new_run)) as snapshot:
        chosen = await choose_phase(new_run, snapshot, session)
    return await in_thread(admit, replace(request, task_type=chosen), new_run.user)


def _price(new_run: NewRun) -> list[str]:
    """What the way to a branch costs, if this run starts its task."""
    task = new_run.task
    if task.manifest.exists() and read_task(task).runs:
        return []
    return price_from(new_run.phase.profile.name, task.project, new_run.roster, new_run.settings)


def _prepare(new_run: NewRun) -> NewRun:
    """Record the answers handed in, and let the phase ask and write what it needs. The user may yet say no."""
    if new_run.answers:
        answer(new_run.task, new_run.answers, Channel.FILE)
    return _with_given(new_run, new_run.phase.prepare(new_run))


def _stored_snapshot(new_run: NewRun) -> AbstractContextManager[Snapshot]:
    """Store the code, and keep it from being pruned until the manifest names it."""
    return leased(new_run.task.project, lambda: new_run.phase.snapshot(new_run, preview=False))


def _freeze(new_run: NewRun) -> tuple[RunFiles, list[str]]:
    """Take the steps that cannot be undone, and write the manifest. Also returns what the user should know of them."""
    new_run, caveats = _under_conditions(new_run)
    task, phase, profile = new_run.task, new_run.phase, new_run.phase.profile
    with SnapshotFiles(task.project, new_run.trusted_commit or new_run.snapshot.commit) as code:
        inputs = gather_inputs(new_run, code)
    ship_code(task, new_run.roster, new_run.snapshot, new_run.settings)
    notices = start_over(task, profile) if new_run.starts_over else []
    phase.begin(new_run, new_run.given)
    detour_from = way_back(task, profile, new_run.roster)
    if not (detour_from and has_other_business(task, profile)):
        register(task, new_run.brief, brief_path=new_run.brief_path, sees_uncommitted=new_run.brief_is_typed)
    files = next_run(task, profile.name)
    manifest = RunManifest(
        okstra_version=__version__,
        run_id=uuid.uuid4().hex,
        task_key=task.key,
        task_type=files.task_type,
        seq=files.seq,
        first_seq=files.seq,
        created_at=datetime.now(UTC),
        options=_without_secrets(new_run),
        settings=with_commands(without_definitions(new_run.settings), partial(keep_command, task)),
        roster=new_run.roster,
        snapshot=new_run.snapshot,
        digests=write_inputs(files, inputs),
        caveats=caveats,
        detour_from=detour_from,
    )
    take_over_call(files)
    enter(files, manifest)
    forget_call(task)
    return files, [*inputs.warnings, *notices]


def _without_secrets(new_run: NewRun) -> RunOptions:
    """The run's options as its manifest holds them."""
    directive, repro = new_run.options.directive, new_run.options.repro
    return replace(
        new_run.options,
        directive=directive and users_redactor()(directive),
        repro=repro and keep_command(new_run.task, repro),
    )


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


def _refuse_undefined_servers(settings: Settings) -> None:
    for name in settings.allowed_mcp_servers:
        if name not in settings.mcp_servers:
            fix = f"Add [mcp-servers.{name}] to your settings."
            raise Refused(f"The MCP server {name} is allowed but not defined.", fix)


def _refuse_absent_paths(new_run: NewRun) -> None:
    if not (paths := [path for path in new_run.options.paths if path != "."]):
        return
    with previewed_files(new_run.task.project, new_run.snapshot) as code:
        for path in paths:
            if not any(name == path or name.startswith(f"{path}/") for name in code.paths()):
                fix = "Check it, or add --uncommitted."
                raise Refused(f"--path {path} is not in the code that the workers would see.", fix)


def _with_given(new_run: NewRun, given: Model | None) -> NewRun:
    return replace(new_run, given=given, options=new_run.phase.options(new_run, given))


def _left_behind(new_run: NewRun) -> Iterator[str]:
    """Name the unfinished run and the open questions that this run passes over: starting again is not resuming."""
    task, profile = new_run.task, new_run.phase.profile
    if not (profile.of_tasks and task.manifest.exists()):
        return
    earlier = [
        run for run in read_task(task).runs if (run.task_type, run.stage) == (profile.name, new_run.options.stage)
    ]
    if earlier and not earlier[-1].published:
        with suppress(Refused):  # as resuming would be
            new_run.phase.readmit(task, read_manifest(task.run(profile.name, earlier[-1].seq)))
            yield f"This starts afresh. `okstra resume` would go on with the unfinished run {earlier[-1].seq} instead."
    if waiting := [question.id for question in QuestionLedger(task).all() if waits(question)]:
        yield f"It runs without your answer to {', '.join(waiting)}."


def _under_conditions(new_run: NewRun) -> tuple[NewRun, list[Caveat]]:
    """The run as this machine can do it, and what is known to weaken it.

    Whether it proves is decided here for good: its prompts depend on that, and must repeat on resuming.
    """
    settings, profile = new_run.settings, new_run.phase.profile
    asked = settings.prove and (profile.proves_unasked or "prove" in settings.model_fields_set)
    wanted = asked and new_run.phase.runs_checks(new_run)
    lack = sandbox_problem() if wanted else None
    settings = replace(settings, prove=wanted and not lack)
    caveats = blind_spots(new_run.task.project, new_run.snapshot, new_run.roster, settings, new_run.options.repro)
    if lack:
        caveats.append(Caveat(kind=NO_PROOFS, text=f"No finding is proved by running it. {lack.problem} {lack.fix}"))
    return replace(new_run, settings=settings), caveats
