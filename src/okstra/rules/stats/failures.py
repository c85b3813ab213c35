"""What went wrong, by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from okstra.model.history import PastError


@dataclass(frozen=True)
class Failures:
    cause: str
    count: int
    tasks: int
    by_provider: dict[str, int]
    last_at: str
    last_task_key: str
    last_message: str


def by_cause(errors: Iterable[PastError]) -> list[Failures]:
    """The commonest first."""
    causes = defaultdict(list)
    for error in errors:
        causes[error.cause].append(error)
    return sorted(map(_summed, causes.values()), key=lambda each: (-each.count, each.cause))


def _summed(errors: Sequence[PastError]) -> Failures:
    last = max(errors, key=lambda error: error.at)
    return Failures(
        cause=last.cause,
        count=len(errors),
        tasks=len({error.task_key for error in errors}),
        by_provider=dict(Counter(error.provider for error in errors if error.provider).most_common()),
        last_at=last.at.isoformat(),
        last_task_key=last.task_key,
        last_message=last.message,
    )
