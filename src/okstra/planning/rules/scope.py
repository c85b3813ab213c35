"""How much of a plan has to be looked at again after the user has spoken."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from pydantic import JsonValue

from okstra.model.base import replace
from okstra.model.code import Files
from okstra.model.questions import Disposition, Question, answer_in_words
from okstra.planning.plan import PlanBody, Stage
from okstra.planning.records import CheckedItem, Plan, PlanItem, Scope
from okstra.planning.rules.gate import errors, is_vote
from okstra.planning.rules.items import extract_items, worth_a_vote
from okstra.planning.rules.stages import digest_of, stage_keys, stage_map, with_downstream

_STAGES_NAMED = re.compile(r"\bstages?\s+(\d{1,4}(?:\s*(?:,\s*and|,|and|&)\s*\d{1,4})*)\b", re.I)
_ITEM_NAMED = re.compile(r"\bP-[A-Za-z]+-[\w.]*\d")


class VerdictBasis:
    """Digests what a verdict rests on besides the item itself: its stages, all beneath them, and the files cited."""

    def __init__(self, plan: PlanBody, files: Files) -> None:
        self._keys = stage_keys(plan.stages)
        self._files = files
        self._paths = set(files.paths())
        self._digests: dict[str, str] = {}

    def of(self, item: CheckedItem) -> str:
        named = {word for text in _texts(item.content) for word in (text, *_path_like(text))}
        cited = named | {evidence.path for vote in item.votes for evidence in vote.evidence}
        stages = [self._keys[number] for number in item.stages or sorted(self._keys)]
        return digest_of(stages, {path: self._digest(path) for path in cited & self._paths})

    def _digest(self, path: str) -> str:
        if path not in self._digests:
            self._digests[path] = digest_of(self._files.text(path))
        return self._digests[path]


def in_full(stages: Sequence[Stage], reason: str, mode: Literal["full", "unresolved"] = "full") -> Scope:
    return Scope(mode=mode, reverify_stages=[stage.number for stage in stages], reason=reason)


def decide_scope(stages: Sequence[Stage], touched: Mapping[str, Collection[int]], *, same_base: bool = True) -> Scope:
    """Decide which stages to verify again. `touched` gives the stages that each answer traces to."""
    if not same_base:
        return in_full(stages, "The base commit has changed.")
    if untraced := [answer for answer, numbers in touched.items() if not numbers]:
        return in_full(stages, f"No stage can be traced from {', '.join(untraced)}.", "unresolved")
    if not touched:
        return in_full(stages, "No answer or stage was given to narrow the work.")
    affected = with_downstream(stages, {number for numbers in touched.values() for number in numbers})
    share = f"The stages touched and those that build on them are {len(affected)} of {len(stages)}"
    if len(affected) * 2 > len(stages):
        return in_full(stages, f"{share}, which is more than half.")
    carried = [stage.number for stage in stages if stage.number not in affected]
    return Scope(mode="incremental", reverify_stages=sorted(affected), carry_stages=carried, reason=f"{share}.")


def stages_named(text: str, plan: Plan) -> set[int]:
    """The stages that a text points at: by number, by an item's id, or by a file that they change."""
    named = {int(number) for numbers in _STAGES_NAMED.findall(text) for number in re.findall(r"\d+", numbers)}
    ids, words = _ITEM_NAMED.findall(text), _path_like(text)
    named |= {number for item in plan.verification.items if item.id in ids for number in item.stages}
    named |= {stage.number for stage in plan.stages if any(file.path in words for file in stage.files)}
    return named & {stage.number for stage in plan.stages}


def confirmed_scope(scope: Scope, previous: PlanBody, draft: PlanBody) -> Scope:
    """The scope, widened to the whole plan if the new draft did not keep to it."""
    if scope.mode != "incremental":
        return in_full(draft.stages, scope.reason, scope.mode)
    reason = _overstep(scope, previous, draft)
    return in_full(draft.stages, reason) if reason else scope


def scope_after(plan: Plan, answers: Sequence[Question], impacted: Collection[int] = (), *, same_base: bool) -> Scope:
    """The scope that these answers call for. `impacted` are stages that the caller knows to be touched besides."""
    if reshaping := [question.id for question in answers if _reshapes(question)]:
        return in_full(plan.stages, f"{', '.join(reshaping)} may change the direction or the stage map.")
    touched = {question.id: _traced(question, plan) for question in answers}
    touched |= {f"stage {number}": {number} for number in impacted}
    return decide_scope(plan.stages, touched, same_base=same_base)


def unchanged(before: Sequence[PlanItem], after: Sequence[PlanItem]) -> set[str]:
    """The hashes of the items that a rewrite left alone. A step that changed places with another was not."""
    same = {item.hash for item in before} & {item.hash for item in after}
    old, new = ([item.hash for item in each if item.family == "Step" and item.hash in same] for each in (before, after))
    return same - {step for place, step in enumerate(old) if set(old[:place]) != set(new[: new.index(step)])}


def left_short(before: Sequence[PlanItem], after: Sequence[PlanItem]) -> list[PlanItem]:
    """The requirements of the stages that lost a step or a validation. Nobody would vote on what is gone."""
    stages = {number for item in before for number in item.stages}
    gone = [item for item in _vanished(before, after, stages) if item.family in ("Step", "Val")]
    thinned = {number for item in gone for number in item.stages}
    return [item for item in after if item.family == "Req" and thinned.intersection(item.stages)]


def with_verdicts(items: Sequence[PlanItem], earlier: Sequence[CheckedItem] = ()) -> list[CheckedItem]:
    """The items, each with what was said about the same content before."""
    by_hash = {item.hash: item for item in earlier}
    return [
        replace(by_hash[item.hash], id=item.id) if item.hash in by_hash else CheckedItem.model_validate(vars(item))
        for item in items
    ]


def carried_over(previous: Sequence[CheckedItem], seq: int, scope: Scope, basis: VerdictBasis) -> list[CheckedItem]:
    """The verdicts of run `seq` that still hold for the new draft that `basis` describes."""
    if scope.mode != "incremental":
        return []
    return still_holding([item for item in previous if set(item.stages).isdisjoint(scope.reverify_stages)], seq, basis)


def still_holding(previous: Sequence[CheckedItem], seq: int, basis: VerdictBasis) -> list[CheckedItem]:
    """The verdicts of run `seq` that lost no vote, and whose grounds are unchanged."""
    sound = [item for item in previous if any(map(is_vote, item.votes)) and not errors(item)]
    return [
        replace(item, carried_forward_from_seq=item.carried_forward_from_seq or seq)
        for item in sound
        if item.grounds == basis.of(item)
    ]


def scope_of_edits(plan: PlanBody, due: Sequence[PlanItem]) -> Scope:
    """The scope of a run that edited the previous plan. `due` are the items that have no verdict to keep."""
    everything = len(worth_a_vote(plan))
    if len(due) == everything:
        return in_full(plan.stages, "The plan was edited, and no earlier verdict holds for it and this code.")
    touched = sorted({number for item in due for number in item.stages})
    carried = [stage.number for stage in plan.stages if stage.number not in touched]
    reason = f"The plan was edited, which left {len(due)} of its {everything} items to verify."
    return Scope(mode="incremental", reverify_stages=touched, carry_stages=carried, reason=reason)


def _path_like(text: str) -> set[str]:
    return {word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@+-]+", text)}


def _overstep(scope: Scope, previous: PlanBody, draft: PlanBody) -> str | None:
    if stage_map(previous.stages) != stage_map(draft.stages):
        return "The stage map has changed."
    if (previous.recommended and previous.recommended.id) != (draft.recommended and draft.recommended.id):
        return "Another option is now recommended."
    old, new = stage_keys(previous.stages), stage_keys(draft.stages)
    if changed := [number for number in scope.carry_stages if old[number] != new[number]]:
        return f"Stage {changed[0]} was to be carried over, and has changed."
    gone = _vanished(extract_items(previous), extract_items(draft), scope.reverify_stages)
    return f"{gone[-1].id} has vanished." if gone else None


def _vanished(before: Sequence[PlanItem], after: Sequence[PlanItem], stages: Collection[int]) -> list[PlanItem]:
    """The items that are gone from these stages.

    Ids shift and hashes change, so an item counts as gone when its stage is left with fewer of its family.
    """

    def places(*items: PlanItem) -> Counter[tuple[str, int]]:
        return Counter((item.family, number) for item in items for number in item.stages if number in stages)

    fewer, hashes = places(*before) - places(*after), {item.hash for item in after}
    return [item for item in before if item.hash not in hashes and places(item) & fewer]


def _reshapes(question: Question) -> bool:
    disposition = question.answer and question.answer.disposition
    on_the_shape = question.origin.startswith(("P-Dir-", "P-Opt-", "P-Dep-"))
    return disposition is Disposition.REJECT or (on_the_shape and disposition is not Disposition.ACCEPT_RISK)


def _traced(question: Question, plan: Plan) -> set[int]:
    """The stages that the question was about, and those that its answer names."""
    about = set(question.stages) & {stage.number for stage in plan.stages}
    asked = about or stages_named(question.statement, plan)
    return asked | stages_named(answer_in_words(question), plan)


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
