"""Verdicts that outlive a new version of the plan. They follow an item's content, never its id."""

from collections.abc import Iterator, Sequence

from pydantic import JsonValue

from okstra.model.evidence import Files
from okstra.model.plan import PlanBody
from okstra.model.plan_record import Scope
from okstra.model.plan_votes import CheckedItem, PlanItem
from okstra.rules.plan.digests import digest_of
from okstra.rules.plan.scope import path_like
from okstra.rules.plan.stages import stage_keys
from okstra.rules.plan.tally import errors, is_vote


class Grounds:
    """What a verdict rests on besides the item itself: its stages, all beneath them, and the files cited."""

    def __init__(self, plan: PlanBody, files: Files) -> None:
        self._keys = stage_keys(plan.stages)
        self._files = files
        self._paths = set(files.paths())
        self._digests: dict[str, str] = {}

    def of(self, item: CheckedItem) -> str:
        named = {word for text in _texts(item.content) for word in (text, *path_like(text))}
        cited = named | {evidence.path for vote in item.votes for evidence in vote.evidence}
        stages = [self._keys[number] for number in item.stages or sorted(self._keys)]
        return digest_of(stages, {path: self._digest(path) for path in cited & self._paths})

    def _digest(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = digest_of(self._files.text(path))
        return self._digests[path]


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def unchanged(before: Sequence[PlanItem], after: Sequence[PlanItem]) -> set[str]:
    """The hashes of the items that a rewrite left alone. A step that changed places with another was not."""
    same = {item.hash for item in before} & {item.hash for item in after}
    old, new = ([item.hash for item in each if item.family == "Step" and item.hash in same] for each in (before, after))
    return same - {step for place, step in enumerate(old) if set(old[:place]) != set(new[: new.index(step)])}


def with_verdicts(items: Sequence[PlanItem], earlier: Sequence[CheckedItem] = ()) -> list[CheckedItem]:
    """The items, each with what was said about the same content before."""
    by_hash = {item.hash: item for item in earlier}
    return [
        by_hash[item.hash].but(id=item.id) if item.hash in by_hash else CheckedItem.model_validate(vars(item))
        for item in items
    ]


def carried_over(previous: Sequence[CheckedItem], seq: int, scope: Scope, grounds: Grounds) -> list[CheckedItem]:
    """The verdicts of run `seq` that still hold for a new draft, whose `grounds` are given."""
    if scope.mode != "incremental":
        return []
    outside = [item for item in previous if set(item.stages).isdisjoint(scope.reverify_stages)]
    sound = [item for item in outside if any(map(is_vote, item.votes)) and not errors(item)]
    return [
        item.but(carried_forward_from_seq=item.carried_forward_from_seq or seq)
        for item in sound
        if item.grounds == grounds.of(item)
    ]
