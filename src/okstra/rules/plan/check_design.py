"""Defects of the design preparation: a surface that nothing settles, or a request that cannot be answered."""

import re
from collections.abc import Collection, Iterator

from okstra.model.plan import PlanBody, Readiness
from okstra.rules.plan.surfaces import touched_surfaces
from okstra.rules.text import repeated


def design_defects(plan: PlanBody, answered: Collection[str] = ()) -> Iterator[str]:
    designed = {(each.surface, stage) for each in plan.design_details if each.detail.strip() for stage in each.stages}
    designed |= {(each.surface, stage) for each in plan.preparations for stage in each.stages}
    for touched in touched_surfaces(plan.stages):
        if (touched.surface, touched.stage) not in designed:
            yield (
                f"Stage {touched.stage} seems to touch the surface {touched.surface} ({touched.sign}). Give it a "
                "design detail, if only to say that the surface stays as it is, or a preparation."
            )
    yield from _preparation_defects(plan)
    for each in plan.preparations:
        if each.id in answered and each.status is not Readiness.READY:
            yield f"The user has answered {each.id}. Make it ready; a further request needs a new id."


def _preparation_defects(plan: PlanBody) -> Iterator[str]:
    yield from (f"Two preparations have the id {name}." for name in repeated(each.id for each in plan.preparations))
    for each in plan.preparations:
        if not re.fullmatch(r"PREP-\d{3}", each.id):
            yield f"Preparation ids read PREP-001, PREP-002 and so on, not {each.id}."
        if not each.stages:
            yield f"{each.id} names no stage."
        if each.status is not Readiness.BLOCKED and not each.detail.strip():
            yield f"{each.id} is {each.status}, and needs a detail."
        if each.status is not Readiness.READY and not each.request.strip():
            yield f"{each.id} is {each.status}, and must say what it requests from the user."
