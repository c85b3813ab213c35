"""A worker's side: it takes attempts from its providers' queues, and makes each as a local one would be made."""

import asyncio
import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from temporalio import activity
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Worker

from okstra.agents.runners.base import Assignment, AttemptSite, Heartbeat, Reply
from okstra.agents.runners.local import LocalRunner
from okstra.agents.runners.temporal.server import LOG, PATIENCE, across_outages, connect, queue_of
from okstra.agents.runners.temporal.workflows import (
    ACTIVITY,
    CallWorkflow,
    Order,
    Parcel,
    PartWorkflow,
    RemoteReply,
    pack,
    unpack,
)
from okstra.model.base import replace
from okstra.model.calls import Access
from okstra.model.errors import OkstraError, Refused
from okstra.model.events import EventSink, Notice
from okstra.model.settings import Settings
from okstra.text import duration, one_line
from okstra.workspace.folders import scratch_folder
from okstra.workspace.git.shipping import CommitStore, project_in
from okstra.workspace.lines import last_bytes
from okstra.workspace.threads import entered_in_thread, in_thread

_BEAT = timedelta(seconds=2)  # also how soon a cancelled call stops costing money
_LOG_BYTES = 200_000


async def serve(jobs: Mapping[str, int], commits: CommitStore, settings: Settings, events: EventSink) -> None:
    """Take calls until cancelled. `jobs` says how many calls of each provider may run at once."""
    client = await connect()
    LOG.addHandler(_Notices(events))
    async with asyncio.TaskGroup() as workers:
        for provider, most in jobs.items():
            workers.create_task(_worker(_AttemptActivity(client, provider, commits, settings, events), most).run())
        address = client.service_client.config.target_host
        events(Notice(text=f"Serving {', '.join(jobs)} for {address}. Ctrl-C stops it."))


def _worker(attempts: "_AttemptActivity", jobs: int) -> Worker:
    return Worker(
        attempts.client,
        task_queue=queue_of(attempts.provider),
        workflows=[CallWorkflow, PartWorkflow],
        activities=[attempts.attempt],
        max_concurrent_activities=jobs,
        max_heartbeat_throttle_interval=_BEAT,
        max_cached_workflows=0,  # a cached workflow would wait for this very machine, even when it is dead
    )


class _Notices(logging.Handler):
    """Temporal's complaints, a line each."""

    def __init__(self, events: EventSink) -> None:
        super().__init__()
        self._events = events

    def emit(self, record: logging.LogRecord) -> None:
        self._events(Notice(text=f"Temporal: {one_line(record.getMessage(), 200)}"))


@dataclass
class _Heartbeats:
    """Keeps telling the server the latest progress of an attempt."""

    latest: Heartbeat = field(default_factory=lambda: Heartbeat(silent=True))

    def on_progress(self, progress: Heartbeat) -> None:
        self.latest = progress

    async def beat(self) -> None:
        while True:
            activity.heartbeat(self.latest)
            await asyncio.sleep(_BEAT.total_seconds() / 2)


@dataclass(frozen=True)
class _AttemptActivity:
    """Carries out the attempts of one provider's queue."""

    client: Client
    provider: str
    commits: CommitStore
    settings: Settings
    events: EventSink

    @activity.defn(name=ACTIVITY)
    async def attempt(self, parcel: Parcel) -> None:
        heartbeats = _Heartbeats()
        beating = asyncio.create_task(heartbeats.beat())
        try:
            order = await across_outages(lambda: unpack(self.client, parcel, Order), math.inf)
            delivery = await self._deliver(order, heartbeats.on_progress)
            await across_outages(lambda: self._send(delivery), math.inf)
        finally:
            beating.cancel()
        activity.raise_complete_async()

    async def _deliver(self, order: Order, on_progress: Callable[[Heartbeat], None]) -> RemoteReply:
        name = one_line(f"{order.assignment.name} at {order.commit[:12]}", 100)
        self.events(Notice(text=f"{name}: begun"))
        try:
            delivery = await self._carry_out(order, on_progress)
        except OkstraError as error:
            delivery = RemoteReply.of_crash(error.problem, error.fix)
        reply = delivery.reply
        ending = reply.problem.detail if reply.problem else f"answered in {duration(reply.duration_ms)}"
        self.events(Notice(text=f"{name}: {ending}"))
        return delivery

    async def _carry_out(self, order: Order, on_progress: Callable[[Heartbeat], None]) -> RemoteReply:
        assignment = self._allowed(order.assignment)
        copying = self.commits.copy_of(order.commit)
        async with entered_in_thread(scratch_folder()) as scratch, entered_in_thread(copying) as copy:
            folder, log = project_in(copy, order.prefix), scratch / "call.log"
            reply = await LocalRunner(self.settings).run(assignment, AttemptSite(folder, log, on_progress))
            reply = replace(reply, changed=await in_thread(copy.changes))
            return RemoteReply(reply=_from_the_root(reply, folder), log=last_bytes(log, _LOG_BYTES))

    def _allowed(self, assignment: Assignment) -> Assignment:
        """The assignment as this machine's settings allow it."""
        if assignment.worker.provider != self.provider or assignment.access is not Access.READ:
            raise Refused(f"This worker takes only read-only calls of {self.provider} from that queue.")
        return replace(assignment, network=assignment.network and self.settings.allow_network)

    async def _send(self, delivery: RemoteReply) -> None:
        """Complete the activity.

        A result that was merely returned would be dropped after a few tries, and this one is paid for.
        """
        call = activity.info()
        parcel = await pack(self.client, delivery, f"{call.workflow_id}-reply", queue_of(self.provider))
        try:
            handle = self.client.get_async_activity_handle(task_token=call.task_token)
            await handle.complete(parcel, rpc_timeout=PATIENCE)
        except RPCError as error:
            if error.status is not RPCStatusCode.NOT_FOUND:  # an earlier try got through, or the call was withdrawn
                raise


def _from_the_root(reply: Reply, folder: Path) -> Reply:
    """The reply with paths from the project root, since full ones mean nothing on the client's machine."""
    return replace(reply, text=reply.text.replace(f"{folder}/", ""))
