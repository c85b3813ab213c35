"""Average linkage: the two most alike clusters merge, until none are alike enough."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

from okstra.crosscheck.matching.claims import Assertions
from okstra.crosscheck.matching.terms import FindingText, Vector

# A worker that lists two findings means two problems, so their likeness counts for less.
_SAME_WORKER_DISCOUNT = 0.5
# In a list of up to 140 findings all pairs are compared; in a longer one, each finding with its likeliest few.
_COMPARISONS = 20_000
_FEWEST_NEIGHBOURS = 10


class Cluster:
    """Findings that are taken for one problem. It begins as one finding, known by its rank."""

    def __init__(self, rank: int, worker: str, wording: FindingText, vector: Vector) -> None:
        self.members = [rank]
        self.terms = vector
        self._workers: Vector = {worker: 1}
        self._text = wording.text
        self._files = set(wording.files)

    def likeness(self, other: "Cluster") -> float:
        """The mean similarity of all pairs of members, which the product of the summed vectors gives at once."""
        pairs = len(self.members) * len(other.members)
        by_one_worker = _product(self._workers, other._workers) / pairs
        return _product(self.terms, other.terms) / pairs * (1 - _SAME_WORKER_DISCOUNT * by_one_worker)

    def excludes(self, other: "Cluster") -> bool:
        """Whether the two must stay apart, since they speak of other files or to the opposite effect."""
        elsewhere = bool(self._files and other._files) and self._files.isdisjoint(other._files)
        return elsewhere or self._claims.contradicts(other._claims)

    def absorb(self, other: "Cluster") -> None:
        self.members += other.members
        _add(self.terms, other.terms)
        _add(self._workers, other._workers)
        self._files |= other._files
        self._claims.absorb(other._claims)

    @cached_property
    def _claims(self) -> Assertions:
        return Assertions(self._text)


class _Link(NamedTuple):
    """Two clusters, each known by a member, as they were when they held `size` findings together."""

    distance: float
    first: int
    second: int
    size: int

    @classmethod
    def between(cls, first: Cluster, second: Cluster) -> Self:
        size = len(first.members) + len(second.members)
        return cls(1 - first.likeness(second), first.members[0], second.members[0], size)


def link(alone: Sequence[Cluster], bar: float) -> list[Cluster]:
    """Merge clusters for as long as two are at least as alike as `bar`.

    Clusters that hold contradicting findings never merge, so no third finding can bridge two that do.

    A merged cluster is never more like a third than the closer of its halves was. So an old entry of the heap is an
    upper bound, and need only be worked out again when it comes to the top.
    """
    home = {cluster.members[0]: cluster for cluster in alone}
    heap = [_Link.between(*pair) for pair in _candidates(alone)]
    heapq.heapify(heap)
    weighed: set[tuple[Cluster, Cluster, int]] = set()
    excluded: set[tuple[Cluster, Cluster]] = set()
    while heap and heap[0].distance <= 1 - bar:
        best = heapq.heappop(heap)
        small, large = sorted((home[best.first], home[best.second]), key=_smaller)
        size = len(small.members) + len(large.members)
        if small is large or (small, large) in excluded:
            continue
        if best.size < size:
            if (small, large, size) not in weighed:
                weighed.add((small, large, size))
                heapq.heappush(heap, _Link.between(small, large))
        elif large.excludes(small):
            excluded.add((small, large))
        else:
            large.absorb(small)
            home.update(dict.fromkeys(small.members, large))
    return list(dict.fromkeys(home.values()))


def _smaller(cluster: Cluster) -> tuple[int, int]:
    return len(cluster.members), cluster.members[0]


def _candidates(clusters: Sequence[Cluster]) -> list[tuple[Cluster, Cluster]]:
    """Each cluster, with the earlier ones that share most terms with it."""
    reach = max(_FEWEST_NEIGHBOURS, _COMPARISONS // len(clusters))
    users: dict[str, list[Cluster]] = defaultdict(list)
    pairs = []
    for cluster in clusters:
        sharing: list[Cluster] = []
        for term in cluster.terms:
            sharing += users[term][-reach:]
            users[term].append(cluster)
        pairs += [(other, cluster) for other, _ in Counter(sharing).most_common(reach)]
    return pairs


def _product(first: Vector, second: Vector) -> float:
    if len(first) > len(second):
        first, second = second, first
    return sum([weight * second[term] for term, weight in first.items() if term in second])


def _add(total: Vector, more: Vector) -> None:
    for term, weight in more.items():
        total[term] = total.get(term, 0) + weight
