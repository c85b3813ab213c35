"""Adding up tokens and cost, so that what is unknown never passes for zero."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from okstra.model.calls import CallReport, Usage

if TYPE_CHECKING:
    from okstra.model.record import TokenUsage


def known_sum(parts: Sequence[Usage]) -> Usage:
    """Each figure over the parts that have it: a lower bound."""
    return _sum(parts, strict=False)


def total_usage(reports: Iterable[CallReport]) -> "TokenUsage":
    from okstra.model.record import TokenUsage

    by_worker = defaultdict(list)
    for report in reports:
        if report.attempts:
            by_worker[report.worker].append(report.usage)
    everything = [usage for own in by_worker.values() for usage in own]
    return TokenUsage(
        grand=_sum(everything, strict=True),
        known=known_sum(everything),
        by_worker={worker: _sum(own, strict=True) for worker, own in by_worker.items()},
    )


def _sum(parts: Sequence[Usage], *, strict: bool) -> Usage:
    totals = {}
    for name in Usage.model_fields:
        figures = [figure for part in parts if (figure := getattr(part, name)) is not None]
        if figures and not (strict and len(figures) < len(parts)):
            totals[name] = round(sum(figures), 8)
    return Usage(**totals)
