import pytest

from okstra.crosscheck.matching.linkage import Cluster, link
from okstra.crosscheck.matching.terms import FindingText


def finding(rank, worker, *files, **terms):
    return Cluster(rank, worker, FindingText("", list(files)), terms)


def merged(first, second):
    first.absorb(second)
    return first


def test_likeness_is_the_mean_over_all_pairs_and_one_workers_findings_count_for_less():
    ours = merged(finding(0, "a", x=1), finding(1, "b", y=1))
    theirs = merged(finding(2, "c", x=0.6, y=0.8), finding(3, "d", z=1))

    assert ours.likeness(theirs) == pytest.approx((0.6 + 0.8 + 0 + 0) / 4)
    assert ours.likeness(finding(4, "a", x=1)) == pytest.approx(0.5 * 0.75)


@pytest.mark.parametrize(
    ("findings", "groups"),
    [
        ([((), {"x": 1}), ((), {"x": 0.8, "y": 0.6}), ((), {"y": 1})], [[0, 1], [2]]),
        (
            [(["a.py"], {"x": 1}), (["b.py"], {"x": 1}), (["b.py"], {"x": 1}), ((), {"y": 1}), ((), {"y": 0.8})],
            [[0], [1, 2], [3, 4]],
        ),
    ],
    ids=["a chain is not a group", "a refused merge stops no other"],
)
def test_only_what_is_alike_on_average_merges(findings, groups):
    alone = [finding(rank, str(rank), *files, **terms) for rank, (files, terms) in enumerate(findings)]

    assert sorted(sorted(cluster.members) for cluster in link(alone, bar=0.5)) == groups
