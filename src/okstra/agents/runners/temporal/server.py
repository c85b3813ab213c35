"""Reaching the Temporal server, as Temporal's own client settings say."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection
from datetime import timedelta
from functools import cache
from typing import TypeVar

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode

from okstra.agents.reasons import span
from okstra.model.errors import Paused, Refused
from okstra.text import one_line

T = TypeVar("T")

LOG = logging.getLogger("temporalio")
PATIENCE = timedelta(seconds=15)
# A worker asks for work at least once a minute, and the server remembers it for five.
_SILENT_WORKER_SECONDS = 90
_SECONDS_FOR_A_WORKER_TO_START = 3
# How a server answers that is down, coming back or overloaded.
_PASSING = (
    RPCStatusCode.UNAVAILABLE,
    RPCStatusCode.DEADLINE_EXCEEDED,
    RPCStatusCode.CANCELLED,
    RPCStatusCode.UNKNOWN,
    RPCStatusCode.ABORTED,
    RPCStatusCode.RESOURCE_EXHAUSTED,
)


async def connect() -> Client:
    """Connect to the server. There is no default address: prompts go only where the user has said."""
    try:
        config = ClientConfig.load_client_connect_config()
    except (RuntimeError, OSError, ValueError) as error:
        raise Refused(f"Temporal's client settings cannot be read: {one_line(str(error), 300)}") from error
    if not (address := config.get("target_host")):
        raise Refused("No Temporal server is named.", "Set TEMPORAL_ADDRESS, or an address in your temporal.toml.")
    try:
        client = await asyncio.wait_for(Client.connect(**config, runtime=_runtime()), PATIENCE.total_seconds())
        # In a namespace that does not exist, every call that was paid for would seem to be lost.
        await client.workflow_service.describe_namespace(
            DescribeNamespaceRequest(namespace=client.namespace), timeout=PATIENCE
        )
    except RPCError as error:
        raise refusal(error) from error
    except (RuntimeError, ValueError, TimeoutError) as error:
        raise Refused(
            f"Cannot reach the Temporal server at {address}: {one_line(str(error), 300) or 'it does not answer'}.",
            "Check that it is running, and the address, TLS and API key in Temporal's client settings.",
        ) from error
    return client


def queue_of(provider: str) -> str:
    return f"okstra-{provider}"


async def is_served(client: Client, provider: str) -> bool:
    """Whether a worker serves the provider.

    This asks the queue of workflows, which a worker keeps polling even while all its slots for calls are taken.
    """
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=queue_of(provider)),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    queue = await client.workflow_service.describe_task_queue(request, retry=True, timeout=PATIENCE)
    return any(time.time() - poller.last_access_time.seconds < _SILENT_WORKER_SECONDS for poller in queue.pollers)


async def refuse_unserved(providers: Collection[str]) -> None:
    """Raise `Refused` unless a worker serves each of the providers."""
    client, give_up = await connect(), time.monotonic() + _SECONDS_FOR_A_WORKER_TO_START
    try:
        for provider in providers:
            while not await is_served(client, provider):
                if time.monotonic() > give_up:
                    raise unserved(provider)
                await asyncio.sleep(0.2)
    except RPCError as error:
        raise refusal(error) from error


def unserved(provider: str) -> Refused:
    return Refused(
        f"No worker serves {provider}.",
        f"On a machine where it is signed in, run: okstra worker --providers {provider} --code-remote URL",
    )


async def across_outages(work: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Repeat `work` until the server answers, or has been away for `seconds`.

    If a try kept going for longer than a request can hang, the server was back.
    """
    lost_at = None
    while True:
        tried_at = time.monotonic()
        try:
            return await work()
        except RPCError as error:
            if error.status not in _PASSING:
                raise
            if lost_at is None or time.monotonic() - tried_at > 2 * PATIENCE.total_seconds():
                lost_at = time.monotonic()
            if time.monotonic() - lost_at > seconds:
                fix = "Run `okstra resume` once it is back."
                raise Paused(f"The Temporal server has not answered for {span(seconds)}.", fix) from error
            await asyncio.sleep(1)


def refusal(error: RPCError) -> Refused:
    return Refused(
        f"The Temporal server refused: {one_line(error.message, 300)}",
        "Check the namespace and the API key in Temporal's client settings.",
    )


@cache
def _runtime() -> Runtime:
    """A runtime that logs to `LOG`. Left to itself, Temporal's core logs to standard output, where `--json` goes."""
    LOG.addHandler(logging.NullHandler())
    return Runtime(telemetry=TelemetryConfig(logging=LoggingConfig("ERROR", forwarding=LogForwardingConfig(LOG))))
