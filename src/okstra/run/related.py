"""The graph that briefs draw between tasks."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from okstra.crosscheck.narrative import cycle_in
from okstra.model.brief import RelatedTask
from okstra.model.errors import Refused
from okstra.store.catalog import tasks_named
from okstra.store.layout import TaskFiles
from okstra.store.tasks import read_task

Links = Mapping[TaskFiles, Sequence[RelatedTask]]

# Each order is drawn by a relation and by its opposite.
DEPENDENCY = ("depends-on", "blocks")
_DESCENT = ("parent", "follow-up")


def refuse_cycles(task: TaskFiles, related: Sequence[RelatedTask]) -> None:
    """Refuse links that would make tasks depend on, or descend from, each other in a circle."""
    links = _reachable(task, related)
    for order in (DEPENDENCY, _DESCENT):
        earlier_ones(links, order)


def earlier_ones(links: Links, order: tuple[str, str]) -> dict[TaskFiles, list[TaskFiles]]:
    """For each task, those that come before it in that order."""
    before: dict[TaskFiles, list[TaskFiles]] = defaultdict(list)
    for task, related in links.items():
        for relation, other in _resolved(task, related, links):
            if relation in order:
                later, earlier = (task, other) if relation == order[0] else (other, task)
                before[later].append(earlier)
    if cycle := cycle_in(before):
        chain = f" {order[0]} ".join(task.id for task in cycle)
        raise Refused(f"Related tasks go round in a circle: {chain}.", "Take one of those links out of its brief.")
    return before


def _reachable(task: TaskFiles, related: Sequence[RelatedTask]) -> Links:
    links = {task: related}
    waiting = [task]
    while waiting:
        here = waiting.pop()
        for _, other in _resolved(here, links[here], {}):
            if other not in links:
                with suppress(Refused):  # a damaged task must not hold up its neighbours
                    links[other] = read_task(other).related
                    waiting.append(other)
    return links


def _resolved(task: TaskFiles, related: Sequence[RelatedTask], known: Links) -> Iterator[tuple[str, TaskFiles]]:
    """Yield each link's relation and task.

    A name may mean a task that is only about to be created. One in the same group is preferred.
    """
    for link in related:
        name = link.task.lower()
        found = tasks_named(task.project, link.task) or [new for new in known if f":{new.key}".endswith(f":{name}")]
        for other in [each for each in found if each.group == task.group] or found:
            yield link.relation, other
