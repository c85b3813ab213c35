"""How many calls may run at once, and how many at all. Several runs in one process can share one `Capacity`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from okstra.agents.journal import Attempt, now
from okstra.agents.prices import list_price, model_meant
from okstra.agents.reports import was_paid_for
from okstra.agents.runners.base import Problem
from okstra.model.calls import Cause, Usage
from okstra.model.settings import Settings
from okstra.text import counted

_CHARACTERS_A_TOKEN = 4
_USUAL_JOBS = 16  # the largest roster at once, and no more: each agent takes hundreds of megabytes


class Capacity:
    """The job slots, the caps on calls and cost, and the providers that are at a limit."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.jobs = settings.jobs or _USUAL_JOBS
        self._slots = asyncio.Semaphore(self.jobs)
        self._own_slots = {name: asyncio.Semaphore(own.jobs) for name, own in settings.providers.items() if own.jobs}
        self._at_limit: dict[str, Problem] = {}
        self.calls = 0
        self.cost = 0.0

    @asynccontextmanager
    async def slot(self, provider: str) -> AsyncIterator[None]:
        """Hold a job slot. The provider's slot comes first, so that its queue holds up no other provider."""
        async with self._own_slots.get(provider, nullcontext()), self._slots:
            yield

    def obstacle(self, provider: str) -> Problem | None:
        """Why no further attempt may start."""
        if (limit := self._at_limit.get(provider)) and not (limit.resets_at and limit.resets_at <= now()):
            return limit
        return self.cap_met()

    def cap_met(self) -> Problem | None:
        """The cap on calls or cost that is reached, if one is."""
        most_calls, most_cost = self._settings.max_calls, self._settings.max_cost
        if most_calls and self.calls >= most_calls:
            detail = f"The cap of {counted(most_calls, 'call')} is reached."
            return Problem(cause=Cause.CAP, detail=detail, fix="Raise it with `okstra resume --max-calls N`.")
        if most_cost and self.cost >= most_cost:
            detail = f"The cost cap of ${most_cost:g} is reached: about ${self.cost:.2f} is spent."
            return Problem(cause=Cause.CAP, detail=detail, fix="Raise it with `okstra resume --max-cost USD`.")
        return None

    def count_call(self) -> None:
        self.calls += 1

    def count_cost(self, attempt: Attempt) -> None:
        """Add the cost of an attempt that has ended. One that was never paid for stops counting as a call."""
        if not was_paid_for(attempt):
            self.calls -= 1
        elif self._settings.max_cost:
            self.cost += self._estimate(attempt)

    def close(self, provider: str, reason: Problem) -> None:
        """Start nothing more on that provider, until the reason's reset time if it has one."""
        self._at_limit[provider] = reason

    def _estimate(self, attempt: Attempt) -> float:
        """The attempt's cost in dollars.

        An answer that came with no figures was not free, so its length stands in for them.
        """
        if not (attempt.ended and (reply := attempt.ended.reply)):
            return 0
        if reply.usage.cost_usd is not None or not (reply.text or reply.usage.input_tokens):
            return reply.usage.cost_usd or 0
        guess = Usage(
            input_tokens=attempt.begun.prompt_characters // _CHARACTERS_A_TOKEN,
            output_tokens=len(reply.text) // _CHARACTERS_A_TOKEN,
        )
        usage = reply.usage if reply.usage.input_tokens and reply.usage.output_tokens else guess
        return list_price(usage, model_meant(attempt.begun.worker, self._settings)) or 0
