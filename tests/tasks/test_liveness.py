from datetime import UTC, datetime, timedelta

import pytest

from okstra.model.calls import CallStatus
from okstra.model.events import CallState
from okstra.model.task import RunEntry
from okstra.tasks.liveness import health_of

NOW = datetime(2026, 1, 1, tzinfo=UTC)
RUN = RunEntry(task_type="error-analysis", seq=1, started_at=NOW)


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("facts", "now", "state", "healthy"),
    [
        ({"stall_seconds": 600, "last_output_at": ago(9)}, NOW, "running", True),
        ({"stall_seconds": 600, "last_output_at": ago(11)}, NOW, "stalled", False),
        ({"stall_seconds": 600}, NOW, "stalled", False),
        ({}, NOW, "running", True),
        ({}, None, "interrupted", False),
        ({"state": CallStatus.COMPLETED, "stall_seconds": 600}, NOW, "completed", True),
        ({"state": CallStatus.NOT_RUN}, None, "not-run", True),
        ({"state": CallStatus.TIMEOUT}, None, "timeout", False),
    ],
)
def test_only_a_provider_that_streams_can_stall(facts, now, state, healthy):
    call = CallState(
        **{"worker": "a", "step": "analyse", "model": "m", "state": "running", "started_at": ago(20)} | facts
    )
    health = health_of(call, RUN, now)
    assert (health.state, health.healthy) == (state, healthy)
