"""From a proposal of which findings say the same, to the groups that are voted on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from okstra.model.answers import Severity
from okstra.model.convergence import Discovery, Group
from okstra.model.findings import Source


def repair(proposal: list[list[str]], sources: Mapping[str, Source]) -> list[list[Source]]:
    """Every source in exactly one group, and one ticket set a group; all in the order of `sources`.

    An item that the proposal names twice stays where it is named first, and one that it forgets stands alone.
    """
    proposed: dict[str, int] = {}
    for number, items in enumerate(proposal):
        for item in items:
            proposed.setdefault(item.strip().lower(), number)
    merged = defaultdict(list)
    for item, source in sources.items():
        merged[proposed.get(item, item), frozenset(source.tickets)].append(source)
    return list(merged.values())


def make_groups(
    merged: list[list[Source]],
    vendors: Mapping[str, str],
    *,
    approximate: bool,
    fail_on: Severity | None,
    challenge_all: bool,
) -> list[Group]:
    """Number the groups, and mark those whose agreement must still face a vote.

    Sources are in roster order, and `vendors` is by analyser. `approximate` means that the local matcher merged.
    """
    return [
        as_group(f"F-{number:03}", sources).but(
            challenge=approximate or challenge_all or _needs_a_vote(sources, vendors, fail_on)
        )
        for number, sources in enumerate(merged, 1)
    ]


def as_group(finding_id: str, sources: Sequence[Source]) -> Group:
    origin = sources[0]
    discovered: dict[str, Discovery] = {}
    for source in sources:
        discovered.setdefault(source.worker, Discovery(item_id=source.item_id))
    return Group(
        finding_id=finding_id,
        summary=origin.title,
        ticket_ids=sorted(set(origin.tickets)),
        origin_worker=origin.worker,
        origin_evidence=next((evidence.label for evidence in origin.evidence if evidence.path), None),
        discovered_by=discovered,
        source_items=[source.ref for source in sources],
    )


def highest_severity(sources: Sequence[Source]) -> Severity:
    return min((source.severity for source in sources), key=lambda severity: severity.rank)


def _needs_a_vote(sources: Sequence[Source], vendors: Mapping[str, str], fail_on: Severity | None) -> bool:
    checked = any(evidence.status.checked for source in sources for evidence in source.evidence)
    several_vendors = len({vendors[source.worker] for source in sources if source.worker in vendors}) > 1
    fails_the_gate = fail_on is not None and highest_severity(sources).at_least(fail_on)
    return not checked or not several_vendors or fails_the_gate
