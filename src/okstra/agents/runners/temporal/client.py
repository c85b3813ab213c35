"""The client's side: it starts an attempt's workflow, or finds it again, and waits."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cached_property

from temporalio.api.enums.v1 import EventType, PendingActivityState
from temporalio.client import Client, WorkflowHandle
from temporalio.service import RPCError, RPCStatusCode

from okstra.agents.reasons import INTERRUPTED, span
from okstra.agents.redaction import exact_remote
from okstra.agents.runners.base import Assignment, AttemptSite, Heartbeat, Problem, Reply
from okstra.agents.runners.temporal.server import (
    PATIENCE,
    across_outages,
    connect,
    is_served,
    queue_of,
    refusal,
    unserved,
)
from okstra.agents.runners.temporal.workflows import (
    CallWorkflow,
    Order,
    Parcel,
    RemoteReply,
    Ticket,
    pack,
    start_once,
    unpack,
)
from okstra.model.calls import Cause
from okstra.model.settings import Settings
from okstra.store.files import write_file
from okstra.store.layout import RunFiles
from okstra.store.runs import read_manifest
from okstra.text import one_line
from okstra.workspace.git.shipping import ship

Handle = WorkflowHandle[CallWorkflow, None]

_LOOK_SECONDS = 5


class TemporalRunner:
    """Has each attempt made by an `okstra worker` on another machine."""

    def __init__(self, settings: Settings, files: RunFiles) -> None:
        self._settings = settings
        self._files = files
        self._client: Client | None = None

    async def run(self, assignment: Assignment, site: AttemptSite) -> Reply:
        root, remote = self._files.task.project.root, exact_remote(self._files.task, self._settings)
        prefix = await asyncio.to_thread(ship, root, assignment.snapshot, remote)
        order = Order(assignment=assignment, commit=assignment.snapshot, prefix=prefix)
        handle = await self._handle(assignment.digest, assignment.name)

        async def start_and_follow() -> Reply:
            await self._start(handle.id, order)
            return await self._follow(handle, assignment, site)

        return await self._wait_for(handle, start_and_follow) or Reply(problem=INTERRUPTED)

    async def recover(self, assignment: Assignment, site: AttemptSite) -> Reply | None:
        handle = await self._handle(assignment.digest, assignment.name)
        return await self._wait_for(handle, lambda: self._follow(handle, assignment, site))

    async def cancel(self, digest: str, name: str) -> bool:
        """End an attempt. Returns whether it was still under way."""
        try:
            return await _terminate(await self._handle(digest, name))
        except RPCError as error:
            raise refusal(error) from error

    @cached_property
    def _run_id(self) -> str:
        return read_manifest(self._files).run_id

    async def _connected(self) -> Client:
        self._client = self._client or await connect()
        return self._client

    async def _handle(self, digest: str, name: str) -> Handle:
        workflow_id = f"okstra-{self._run_id}-{digest[:16]}-{name}"
        return (await self._connected()).get_workflow_handle_for(CallWorkflow.run, workflow_id)

    async def _wait_for(self, handle: Handle, wait: Callable[[], Awaitable[Reply]]) -> Reply | None:
        """Wait for the reply across outages; None if the server has no such workflow.

        An error leaves the attempt open, for a resume to find again.
        """
        try:
            return await across_outages(wait, self._settings.takeover_timeout)
        except asyncio.CancelledError:
            with suppress(RPCError):
                await _terminate(handle)
            raise
        except RPCError as error:
            if error.status is RPCStatusCode.NOT_FOUND:
                return None
            raise refusal(error) from error

    async def _start(self, workflow_id: str, order: Order) -> None:
        client, queue = await self._connected(), queue_of(order.assignment.worker.provider)
        ticket = Ticket(await pack(client, order, f"{workflow_id}-order", queue), self._settings.takeover_timeout)
        await start_once(client, CallWorkflow.run, ticket, workflow_id, queue)

    async def _follow(self, handle: Handle, assignment: Assignment, site: AttemptSite) -> Reply:
        client, patience = await self._connected(), self._settings.takeover_timeout
        provider, served_at, last_progress = assignment.worker.provider, time.monotonic(), None
        ending = asyncio.ensure_future(_remote_reply(client, handle, patience))
        try:
            while not (await asyncio.wait([ending], timeout=_LOOK_SECONDS))[0]:
                progress = await _progress(client, handle)
                if progress and progress != last_progress:
                    site.on_progress(last_progress := progress)
                if progress or await is_served(client, provider):
                    served_at = time.monotonic()
                elif time.monotonic() - served_at > patience and await _terminate(handle):  # a restart is waited for
                    return Reply(problem=_nobody_serves(provider))
        finally:
            ending.cancel()
        write_file(site.log, ending.result().log, sync=False)
        return ending.result().reply


def _nobody_serves(provider: str) -> Problem:
    words = unserved(provider)
    return Problem(cause=Cause.NOT_INSTALLED, detail=words.problem, fix=words.fix)


async def _remote_reply(client: Client, handle: Handle, takeover_seconds: float) -> RemoteReply:
    """The reply, read from the workflow's history.

    The workflow's own result needs a worker, and the last may have stopped on answering.
    """
    async for event in handle.fetch_history_events(wait_new_event=True):
        match event.event_type:
            case EventType.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
                payloads = event.activity_task_completed_event_attributes.result.payloads
                [parcel] = await client.data_converter.decode(payloads, [Parcel])
                return await unpack(client, parcel, RemoteReply)
            case EventType.EVENT_TYPE_ACTIVITY_TASK_TIMED_OUT:
                return RemoteReply.of_crash(f"Its machine gave no sign of life for {span(takeover_seconds)}.")
            case EventType.EVENT_TYPE_ACTIVITY_TASK_FAILED:
                why = event.activity_task_failed_event_attributes.failure.message
                return RemoteReply.of_crash(f"Its machine gave it up: {one_line(why, 400)}")
    return RemoteReply(reply=Reply(problem=INTERRUPTED))


async def _progress(client: Client, handle: Handle) -> Heartbeat | None:
    """The latest heartbeat; None while no worker has the call."""
    for activity in (await handle.describe(rpc_timeout=PATIENCE)).raw_description.pending_activities:
        if activity.state == PendingActivityState.PENDING_ACTIVITY_STATE_STARTED:
            if not (beat := list(activity.heartbeat_details.payloads)):
                return Heartbeat(silent=True)
            progress: Heartbeat = (await client.data_converter.decode(beat, [Heartbeat]))[0]
            return progress
    return None


async def _terminate(handle: Handle) -> bool:
    """Terminate the workflow, since cancelling needs a worker to agree.

    False if it was over. A worker that has the call learns of it at its next heartbeat.
    """
    try:
        await handle.terminate(reason="Stopped by okstra", rpc_timeout=PATIENCE)
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND:
            return False
        raise
    return True
