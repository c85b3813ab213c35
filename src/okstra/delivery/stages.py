"""All the stages of a plan at once: implementing them side by side, and merging them."""

import asyncio
from collections.abc import Callable

from okstra.delivery.integration import integrate_stages
from okstra.model.base import replace
from okstra.model.calls import CallStatus
from okstra.model.errors import Refused
from okstra.model.events import CallState, Event, EventSink, Notice
from okstra.model.questions import Question, User, UserReply
from okstra.planning.approval import Published, approved_plan, plan_if_approved
from okstra.planning.plan import PlanBody
from okstra.planning.progress import finished_stages
from okstra.planning.rules.stages import ready
from okstra.run.drive import driving
from okstra.run.outcome import precedence
from okstra.run.price import price_of_stages
from okstra.run.request import RunRequest
from okstra.run.results import RunResult
from okstra.run.resume import ResumeRequest, resume
from okstra.run.route import unfinished_runs
from okstra.run.session import Session
from okstra.run.start import start
from okstra.store.catalog import find_task
from okstra.store.layout import TaskFiles
from okstra.store.locks import going_on
from okstra.store.project import project_at
from okstra.store.runs import read_manifest
from okstra.store.settings import with_definitions
from okstra.workspace.git.provenance import refuse_planted_links
from okstra.workspace.stages.integration import Integration
from okstra.workspace.threads import in_thread

STAGED_PHASE = "implementation"


class BetweenCalls:
    """Asks the user only while no call is under way, since waiting at the terminal would hold every stage's calls."""

    def __init__(self, user: User, watcher: EventSink) -> None:
        self._user = user
        self._watcher = watcher
        self._under_way: set[tuple[str, str]] = set()

    def watch(self, event: Event) -> None:
        """Note which calls are under way, and pass the event on."""
        if isinstance(event, CallState):
            self._under_way.add((event.worker, event.step))
            if isinstance(event.state, CallStatus):
                self._under_way.remove((event.worker, event.step))
        self._watcher(event)

    def ask(self, question: Question) -> UserReply | None:
        return None if self._under_way else self._user.ask(question)

    def confirm(self, text: str) -> bool:
        return not self._under_way and self._user.confirm(text)


async def run_all_stages(
    request: RunRequest, session: Session, between: Callable[[RunResult], None] | None
) -> RunResult:
    """Implement every stage, each once those that it depends on are settled.

    The worst result is returned, and `between` gets the others.
    """
    if session.detach or request.task_type not in (None, STAGED_PHASE):
        raise Refused("--stage all is for implementation, in the foreground.", "Name one stage with --stage N.")
    task = find_task(await in_thread(project_at, request.root), request.task_key or request.task_id)
    request = replace(request, task_key=task.key, task_type=STAGED_PHASE, brief=None)
    options = request.options  # the first stage to start records --approve
    if options.approve:
        approved = await in_thread(plan_if_approved, task, options.implementation_option)
    else:
        approved = await in_thread(approved_plan, task)
    if session.user:
        user = BetweenCalls(session.user, session.watcher)
        session = replace(session, user=user, watcher=user.watch)
    await in_thread(refuse_planted_links, task.project)
    with going_on(task):
        ended = await _side_by_side(task, approved.plan, request, session)
    return _worst(ended, between) if ended else await start(request, session)  # which refuses, and says why


def price_of_plan(published: Published) -> list[str]:
    """Say what carrying the plan out would take, with the workers who made it."""
    task, plan, manifest = published.files.task, published.plan, read_manifest(published.files)
    stages, settings = len(plan.stages), with_definitions(manifest.settings)
    left = stages - len(finished_stages(task, plan))
    return price_of_stages(task.project, manifest.roster, settings, left=left, stages=stages)


def integrate(task: TaskFiles, user: User | None) -> Integration:
    """Take the task's lock, and merge its settled stages."""
    with driving(task):
        return integrate_stages(task, user)


async def _side_by_side(
    task: TaskFiles, plan: PlanBody, request: RunRequest, session: Session
) -> list[asyncio.Task[RunResult]]:
    """Run the stages, and return them in the order in which they ended.

    Once cancelled, it stops those under way and starts no more.
    """
    begun: dict[int, asyncio.Task[RunResult]] = {}
    ended: list[asyncio.Task[RunResult]] = []
    while True:
        for number in sorted(set(ready(plan.stages, finished_stages(task, plan))) - set(begun)):
            begun[number] = asyncio.create_task(_stage(task, number, request, session))
        if not (running := set(begun.values()) - set(ended)):
            return ended
        try:
            ended += (await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED))[0]
        except asyncio.CancelledError:
            for each in running:
                each.cancel()
            await asyncio.wait(running)
            return [*ended, *running]


async def _stage(task: TaskFiles, number: int, request: RunRequest, session: Session) -> RunResult:
    def labelled(event: Event) -> None:
        match event:
            case CallState():
                event = replace(event, worker=f"{number}/{event.worker}")
            case Notice():
                event = replace(event, text=f"Stage {number}: {event.text}")
        session.watcher(event)

    own = replace(session, watcher=labelled)
    if any(run.stage == number for run in unfinished_runs(task, STAGED_PHASE)):
        return await resume(replace(ResumeRequest.continuing(request), stage=number), own)
    return await start(replace(request, options=replace(request.options, stage=number)), own)


def _worst(ended: list[asyncio.Task[RunResult]], between: Callable[[RunResult], None] | None) -> RunResult:
    """Pick the worst result, and of equals the last, since its next step knows of all the others.

    The error of a stage that was refused comes before any result.
    """
    errors = [error for each in ended if (error := each.exception())]
    results = [each.result() for each in ended if not each.exception()]
    worst = None if errors else min(reversed(results), key=_worst_first)
    for result in results:
        if between and result is not worst:
            between(result)
    if worst is None:
        raise errors[0]
    return worst


def _worst_first(result: RunResult) -> tuple[int, bool]:
    """The sort key, worst first. A flagged stage speaks before a clean one, so that a chain stops for it."""
    return precedence(result.exit_code), result.record is not None and result.record.final_verdict.tone == "good"
