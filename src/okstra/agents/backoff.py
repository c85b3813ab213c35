"""How long a call waits for a throttled or failing service before it asks again, and when it gives up."""

import random
from datetime import timedelta

from okstra.agents.journal import now
from okstra.agents.reasons import span
from okstra.agents.runners.base import PATIENCE_SECONDS, Problem
from okstra.model.base import replace
from okstra.text import clock

FIRST_WAIT_SECONDS = 4.0
_LONGEST_WAIT_SECONDS = 60.0


class Backoff:
    """The waits of one call.

    Waits double, and vary at random so that calls which failed together do not come back together.
    """

    def __init__(self, first: Problem, deadline: float) -> None:
        self._since = now() - timedelta(seconds=first.waited_seconds)
        self._patience = min(PATIENCE_SECONDS, deadline)
        self._step = FIRST_WAIT_SECONDS

    def next_wait(self, problem: Problem) -> float | None:
        """The seconds to wait, never fewer than the service asked for; None if there is no time left for that."""
        left = self._patience - self._elapsed()
        requested = (problem.resets_at - now()).total_seconds() if problem.resets_at else 0
        if left <= max(requested, 0):
            return None
        step, self._step = self._step, min(2 * self._step, _LONGEST_WAIT_SECONDS)
        return min(left, max(requested, step / 2) + random.uniform(0, step / 2))

    def given_up(self, problem: Problem) -> Problem:
        """The last problem, as the reason for which the run stops."""
        if problem.resets_at and problem.resets_at > now():
            return replace(problem, fix=f"The next try is not due before {clock(problem.resets_at)}.")
        return replace(problem, fix=f"That has gone on for {span(round(self._elapsed()))}.", resets_at=None)

    def _elapsed(self) -> float:
        return (now() - self._since).total_seconds()
