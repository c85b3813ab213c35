"""The one automatic rewrite: what it is for, what it may touch, and what it came to."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from okstra.crosscheck.narrative import Narrative
from okstra.model.base import replace
from okstra.model.words import folded
from okstra.planning.plan import PlanBody, PlanDraft
from okstra.planning.records import Breakage, CheckedItem, LoopEnd, PlanItem, Tally
from okstra.planning.rules.gate import contested, decides_work, objections, planner_can_fix, tally
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.requirements import left_out
from okstra.planning.rules.stages import with_downstream

_WORK = ("Step", "Val")
_OF_A_REQUIREMENT = ("statement", "source", "status")


def to_rewrite(items: Sequence[CheckedItem], finished: Collection[int]) -> list[CheckedItem]:
    """The contested items that the writer can mend without the user."""
    return [item for item in items if decides_work(item, finished) and planner_can_fix(item)]


def by_cause(items: Sequence[CheckedItem]) -> dict[Breakage | None, list[CheckedItem]]:
    """Group the items, each under the kind that most of its objections name."""
    groups: dict[Breakage | None, list[CheckedItem]] = {}
    for item in items:
        kinds = [vote.kind for vote in objections(item)]
        groups.setdefault(max(kinds, key=kinds.count), []).append(item)
    return groups


def repair_defects(before: PlanDraft, after: PlanDraft, faulty: Sequence[PlanItem]) -> list[str]:
    """How a repair of these items went too far."""
    beyond = changes_beyond(before, after, faulty)
    return [*beyond, *newly_left_out(before, after), *dropped_requirements(faulty, after)]


def changes_beyond(before: PlanBody, after: PlanBody, objected: Sequence[PlanItem]) -> list[str]:
    """Name what a repair changed that neither was objected to nor can follow from mending what was."""
    old, new, open_hashes = extract_items(before), extract_items(after), {item.hash for item in objected}
    kept, known = [item for item in old if item.hash not in open_hashes], {item.hash for item in old}
    changed = [item for item in new if item.hash not in known]
    return [*_lost(kept, new), *_moved(kept, new), *_changed_elsewhere(before, changed, objected)]


def newly_left_out(before: Narrative, after: Narrative) -> list[str]:
    """Name what a rewrite dropped of the brief, which would silence any objection to how it is done."""
    known = {entry.id for entry in left_out(before.end_state_coverage)}
    dropped = [entry.id for entry in left_out(after.end_state_coverage) if entry.id not in known]
    return [f"The rewrite leaves out {name} of the brief, which only the user may do." for name in dropped]


def dropped_requirements(objected: Sequence[PlanItem], after: PlanBody) -> list[str]:
    """Name the uncovered requirements that a rewrite dropped, which would otherwise pass by being gone."""
    voted_on = [item for item in objected if isinstance(item, CheckedItem)]
    uncovered = [item for item in voted_on if any(vote.kind is Breakage.NOT_COVERED for vote in objections(item))]
    kept = {row.id for row in after.requirement_coverage}
    gone = [item.content["id"] for item in uncovered if item.family == "Req" and item.content["id"] not in kept]
    return [f"The rewrite drops {name}, which only the user may do. Cover it, or call it a gap." for name in gone]


def with_questions_of(before: PlanDraft, after: PlanDraft) -> PlanDraft:
    """The new draft with the first draft's questions too, since the user has not been asked yet."""
    questions = {folded(each.statement): each for each in (*before.questions, *after.questions)}
    return replace(after, questions=list(questions.values()))


def loop_end(objected: Sequence[CheckedItem], items: Sequence[CheckedItem], finished: Collection[int]) -> LoopEnd:
    """Why rewriting ended. `items` are as they stand after the rewrite and its round."""
    remaining = [
        item for item in items if decides_work(item, finished) and (contested(item) or tally(item) is Tally.FAILED)
    ]
    if not remaining:
        return LoopEnd.ALL_RESOLVED
    asked = {item.hash for item in objected}
    rechecked = [item for item in remaining if item.hash in asked or _voted_on_in_round_two(item)]
    return LoopEnd.NO_PROGRESS if len(rechecked) >= len(objected) else LoopEnd.MAX_ROUNDS_REACHED


def _lost(kept: Sequence[PlanItem], after: Sequence[PlanItem]) -> Iterator[str]:
    """Name what is gone, and the requirements that now ask for something else. No voter would see either go."""
    hashes, by_name = {item.hash for item in after}, {_name(item): item for item in after}
    for item in (item for item in kept if item.hash not in hashes):
        now = by_name.get(_name(item))
        if now is None:
            yield f"The rewrite dropped or renamed {item.id}, which was not objected to."
        elif item.family == "Req" and any(now.content[key] != item.content[key] for key in _OF_A_REQUIREMENT):
            yield f"{item.id} was not objected to, so its statement, source and status must stay as they were."


def _name(item: PlanItem) -> tuple[str, str]:
    return item.family, str(item.content.get("name") or item.content.get("id") or item.id)


def _moved(kept: Sequence[PlanItem], after: Sequence[PlanItem]) -> Iterator[str]:
    """Name the steps and validations that changed places. Other items mean nothing by their order."""
    place = {item.hash: index for index, item in enumerate(after)}
    ordered = [item for item in kept if item.family in _WORK and item.hash in place]
    for earlier, later in pairwise(ordered):
        if place[earlier.hash] > place[later.hash]:
            yield f"The rewrite put {later.id} before {earlier.id}, and neither was objected to."


def _changed_elsewhere(before: PlanBody, changed: Sequence[PlanItem], objected: Sequence[PlanItem]) -> Iterator[str]:
    if any(item.concerns_whole_plan for item in objected):  # its repair may be needed anywhere
        return
    concerned = {number for item in objected for number in item.stages}
    building_on = with_downstream(before.stages, concerned)
    for item in changed:
        reach = concerned if item.family in ("Dep", "Rb") else building_on
        if item.stages and reach.isdisjoint(item.stages):
            yield f"The rewrite changed or added {item.id}, which follows from no objection. Leave it as it was."


def _voted_on_in_round_two(item: CheckedItem) -> bool:
    """Whether this run voted on the item after the rewrite."""
    return item.carried_forward_from_seq is None and any(vote.round > 1 for vote in item.votes)
