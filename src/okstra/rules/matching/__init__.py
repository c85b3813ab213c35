"""The local matcher: which findings state the same problem, judged by their words alone."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from okstra.model.findings import Source

_THRESHOLD = 0.25


def match(sources: Sequence[Source]) -> list[list[Source]]:
    """Every source in exactly one group; groups and their members in the order given."""
    vectors = _vectors([re.findall(r"\w+", f"{source.title} {source.detail}".lower()) for source in sources])

    def likeness(pair: tuple[list[int], list[int]]) -> float:
        first, second = pair
        if set(sources[first[0]].tickets) != set(sources[second[0]].tickets):
            return 0
        total = sum(
            weight * vectors[b].get(word, 0) for a in first for b in second for word, weight in vectors[a].items()
        )
        return total / (len(first) * len(second))

    groups = [[index] for index in range(len(sources))]
    while len(groups) > 1 and likeness(best := max(combinations(groups, 2), key=likeness)) >= _THRESHOLD:
        groups.remove(best[1])
        best[0].extend(best[1])
    return [[sources[index] for index in sorted(group)] for group in groups]


def _vectors(texts: list[list[str]]) -> list[dict[str, float]]:
    spread = Counter(word for text in texts for word in set(text))
    weighed = [{word: 1 + math.log((1 + len(texts)) / (1 + spread[word])) for word in text} for text in texts]
    return [{word: weight / math.hypot(*vector.values()) for word, weight in vector.items()} for vector in weighed]
