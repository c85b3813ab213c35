"""What travels between the client and a worker, and the two workflows that carry it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self, TypeVar

from pydantic import Field
from temporalio import workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy, WorkflowIDReusePolicy
from temporalio.exceptions import WorkflowAlreadyStartedError

from okstra.agents.runners.base import Assignment, Problem, Reply
from okstra.model.base import Model
from okstra.model.calls import Cause

M = TypeVar("M", bound=Model)
T = TypeVar("T")

ACTIVITY = "okstra-attempt"
_LONGEST_WAIT = timedelta(days=7)
_PART_BYTES = 500_000  # the server warns at 512 KiB, and refuses 2 MiB


class Order(Model):
    assignment: Assignment
    commit: str = Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")
    prefix: str
    """The way from the top of the repository to the project."""


class RemoteReply(Model):
    reply: Reply
    log: str = ""
    """The end of the raw output."""

    @classmethod
    def of_crash(cls, detail: str, fix: str = "") -> Self:
        """A failure that counts as a crash, so that the call is retried, perhaps on another machine."""
        return cls(reply=Reply(problem=Problem(cause=Cause.CRASH, detail=detail, fix=fix)))


@dataclass(frozen=True)
class Parcel:
    """A record as JSON; or, if that is too large for one payload, the ids of the workflows that hold its parts."""

    whole: str
    parts: list[str]


@dataclass(frozen=True)
class Ticket:
    order: Parcel
    takeover_seconds: float


@workflow.defn(name="okstra-call", sandboxed=False)
class CallWorkflow:
    @workflow.run
    async def run(self, ticket: Ticket) -> None:
        """Make one attempt. Temporal retries nothing: each is paid for, so the client journals and counts it."""
        await workflow.execute_activity(
            ACTIVITY,
            ticket.order,
            start_to_close_timeout=_LONGEST_WAIT,  # the worker keeps the call's own deadline
            heartbeat_timeout=timedelta(seconds=ticket.takeover_seconds),
            retry_policy=RetryPolicy(maximum_attempts=1),
        )


@workflow.defn(name="okstra-part", sandboxed=False)
class PartWorkflow:
    """Holds one part of a large record as its input, so that no storage is needed besides Temporal's."""

    @workflow.run
    async def run(self, part: bytes) -> None:
        return None


async def start_once(
    client: Client, run: Callable[[Any, T], Awaitable[object]], given: T, workflow_id: str, queue: str
) -> None:
    """Start a workflow. A workflow that has had this id, even one that has ended, is the one that was meant."""
    with suppress(WorkflowAlreadyStartedError):
        await client.start_workflow(
            run,
            given,
            id=workflow_id,
            task_queue=queue,
            id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
            execution_timeout=_LONGEST_WAIT,
        )


async def pack(client: Client, record: Model, name: str, queue: str) -> Parcel:
    data = record.model_dump_json().encode()
    if len(data) <= _PART_BYTES:
        return Parcel(data.decode(), [])
    parts = {f"{name}-{at // _PART_BYTES}": data[at : at + _PART_BYTES] for at in range(0, len(data), _PART_BYTES)}
    for part_id, part in parts.items():
        await start_once(client, PartWorkflow.run, part, part_id, queue)
    return Parcel("", list(parts))


async def unpack(client: Client, parcel: Parcel, kind: type[M]) -> M:
    return kind.model_validate_json(parcel.whole or b"".join([await _part(client, each) for each in parcel.parts]))


async def _part(client: Client, part_id: str) -> bytes:
    started = await anext(client.get_workflow_handle(part_id).fetch_history_events())
    payloads = started.workflow_execution_started_event_attributes.input.payloads
    part: bytes = (await client.data_converter.decode(payloads))[0]
    return part
