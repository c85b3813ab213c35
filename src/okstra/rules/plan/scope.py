"""How much of a plan has to be looked at again after the user has spoken."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from okstra.model.plan import PlanBody, Stage
from okstra.model.plan_record import Plan, Scope
from okstra.model.plan_votes import PlanItem
from okstra.model.questions import Disposition, Question
from okstra.rules.plan.items import extract_items
from okstra.rules.plan.stages import stage_keys, stage_map, with_downstream
from okstra.rules.questions import answer_in_words

_STAGES_NAMED = re.compile(r"\bstages?\s+(\d{1,4}(?:\s*(?:,\s*and|,|and|&)\s*\d{1,4})*)\b", re.I)
_ITEM_NAMED = re.compile(r"\bP-[A-Za-z]+-[\w.]*\d")


def in_full(stages: Sequence[Stage], reason: str, mode: Literal["full", "unresolved"] = "full") -> Scope:
    return Scope(mode=mode, reverify_stages=[stage.number for stage in stages], reason=reason)


def decide_scope(stages: Sequence[Stage], touched: Mapping[str, Collection[int]], *, same_base: bool = True) -> Scope:
    """`touched` gives the stages that each answer traces to."""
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
    """Those that some words point at: by number, by an item's id, or by a file that they change."""
    named = {int(number) for numbers in _STAGES_NAMED.findall(text) for number in re.findall(r"\d+", numbers)}
    ids, words = _ITEM_NAMED.findall(text), path_like(text)
    named |= {number for item in plan.verification.items if item.id in ids for number in item.stages}
    named |= {stage.number for stage in plan.stages if any(file.path in words for file in stage.files)}
    return named & {stage.number for stage in plan.stages}


def path_like(text: str) -> set[str]:
    return {word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@+-]+", text)}


def confirmed_scope(scope: Scope, previous: PlanBody, draft: PlanBody) -> Scope:
    """A narrow scope holds only if the new draft kept to it."""
    if scope.mode != "incremental":
        return in_full(draft.stages, scope.reason, scope.mode)
    reason = _overstep(scope, previous, draft)
    return in_full(draft.stages, reason) if reason else scope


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
    """Ids shift and hashes change, so an item counts as gone when its stage is left with fewer of its family."""

    def places(*items: PlanItem) -> Counter[tuple[str, int]]:
        return Counter((item.family, number) for item in items for number in item.stages if number in stages)

    fewer, hashes = places(*before) - places(*after), {item.hash for item in after}
    return [item for item in before if item.hash not in hashes and places(item) & fewer]


def scope_after(plan: Plan, answers: Sequence[Question], impacted: Collection[int] = (), *, same_base: bool) -> Scope:
    """`impacted` are stages that the caller knows to be touched besides."""
    if reshaping := [question.id for question in answers if _reshapes(question)]:
        return in_full(plan.stages, f"{', '.join(reshaping)} may change the direction or the stage map.")
    touched = {question.id: _traced(question, plan) for question in answers}
    touched |= {f"stage {number}": {number} for number in impacted}
    return decide_scope(plan.stages, touched, same_base=same_base)


def _reshapes(question: Question) -> bool:
    disposition = question.answer and question.answer.disposition
    on_the_shape = question.origin.startswith(("P-Dir-", "P-Opt-", "P-Dep-"))
    return disposition is Disposition.REJECT or (on_the_shape and disposition is not Disposition.ACCEPT_RISK)


def _traced(question: Question, plan: Plan) -> set[int]:
    """The stages that the question was about, and those that its answer names."""
    about = set(question.stages) & {stage.number for stage in plan.stages}
    asked = about or stages_named(question.statement, plan)
    return asked | stages_named(answer_in_words(question), plan)
