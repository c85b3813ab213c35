"""The local matcher: which findings state the same problem, judged by their words alone."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from okstra.crosscheck.findings import Source
from okstra.crosscheck.matching.linkage import Cluster, link
from okstra.crosscheck.matching.terms import vectors, wording


class Thresholds(NamedTuple):
    """How alike findings must be to merge. A short list shows less of which words are common, so it asks for more."""

    floor: float
    caution: float

    def height(self, findings: int) -> float:
        return self.floor + self.caution / math.sqrt(max(findings, 1))


FITTED_BAR = Thresholds(floor=0.12, caution=0.4)
"""What benchmarks/grouping.py fits."""


def match(sources: Sequence[Source], thresholds: Thresholds = FITTED_BAR) -> list[list[Source]]:
    """Put every source in exactly one group. Groups and members keep the order given, which decides nothing else."""
    wordings = [wording(source) for source in sources]
    order = sorted(range(len(sources)), key=lambda index: (wordings[index], sources[index].ref))
    by_tickets = defaultdict(list)
    for rank, vector in enumerate(vectors([wordings[index].text for index in order])):
        source = sources[order[rank]]
        by_tickets[frozenset(source.tickets)].append(Cluster(rank, source.worker, wordings[order[rank]], vector))
    clusters = [cluster for alone in by_tickets.values() for cluster in link(alone, thresholds.height(len(sources)))]
    groups = sorted(sorted(order[rank] for rank in cluster.members) for cluster in clusters)
    return [[sources[index] for index in group] for group in groups]
