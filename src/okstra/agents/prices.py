"""List prices, for providers that count tokens and leave the cost to us. The price list is slow to load."""

import os
from functools import cache

from okstra.agents.providers import load_provider
from okstra.model.calls import Usage
from okstra.model.roster import Worker
from okstra.model.settings import Settings

# An agent's usage is the sum of many requests, so the price of one huge request would be the wrong tier.
_SAMPLE_TOKENS = 1_000
_SAMPLES = (
    ("input_tokens",),
    ("input_tokens", "cache_read_tokens"),
    ("input_tokens", "cache_write_tokens"),
    ("output_tokens",),
)


def has_price(worker: Worker, settings: Settings) -> bool:
    """Whether a cost cap can be kept with this worker."""
    reports_cost = load_provider(worker.provider, settings).reports_cost
    return reports_cost or _rates(model_meant(worker, settings)) is not None


def model_meant(worker: Worker, settings: Settings) -> str:
    """The model that the worker's `default` or alias stands for."""
    return load_provider(worker.provider, settings).resolve(worker.model, os.environ) or worker.model


def list_price(usage: Usage, model: str) -> float | None:
    """What the usage costs in dollars; None if the tokens or the model's prices are unknown."""
    if usage.input_tokens is None or usage.output_tokens is None or not (rates := _rates(model)):
        return None
    read, written = usage.cached_tokens or 0, usage.cache_write_tokens or 0
    counts = (max(0, usage.input_tokens - read - written), read, written, usage.output_tokens)
    return round(sum(count * rate for count, rate in zip(counts, rates, strict=True)), 8)


@cache
def _rates(model: str) -> list[float] | None:
    """Dollars for one token each of fresh input, cached input, input written to the cache, and output."""
    import genai_prices

    name = model.rpartition("/")[2]
    samples = [genai_prices.Usage(**dict.fromkeys(kinds, _SAMPLE_TOKENS)) for kinds in _SAMPLES]
    for candidate in (name, f"{name}-preview"):
        try:
            return [float(genai_prices.calc_price(usage, candidate).total_price) / _SAMPLE_TOKENS for usage in samples]
        except LookupError:
            continue
    return None
