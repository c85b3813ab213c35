"""Defects of variation points, test seams, decision records, terms and conformance scripts."""

import re
from collections.abc import Iterator

from okstra.model.plan import DECISIONS_FOLDER, GLOSSARY, PlanBody
from okstra.rules.text import printable, repeated

_DECISION_PATH = re.compile(re.escape(DECISIONS_FOLDER) + r"\d{4}-[\w-]+\.md")
_SCRIPT_PATH = re.compile(r"qa/\w[\w.-]{0,60}")


def extra_defects(plan: PlanBody) -> Iterator[str]:
    yield from _variation_defects(plan)
    yield from _record_defects(plan)
    yield from _script_defects(plan)
    yield from _unknown_stages(plan)


def _variation_defects(plan: PlanBody) -> Iterator[str]:
    if not plan.variation_points and not plan.why_no_variation.strip():
        yield "Give the variation points, or say in whyNoVariation why there are none."
    for point in plan.variation_points:
        if len(point.implementations) < 2:
            yield f"A variation point has two or more implementations, and this has fewer: {point.behaviour}"
        if not point.reason.strip():
            yield f"Say why an interface is or is not extracted for: {point.behaviour}"


def _record_defects(plan: PlanBody) -> Iterator[str]:
    written = [file.path for stage in plan.stages for file in stage.files if file.keeps_records]
    drafted = [decision.path for decision in plan.decision_drafts]
    yield from (f"Two decision drafts have the path {path}." for path in repeated(drafted))
    for path in drafted:
        if not _DECISION_PATH.fullmatch(path):
            yield f"A decision record's path reads {DECISIONS_FOLDER}NNNN-slug.md, not {path}."
        elif path not in written:
            yield f"No step writes the decision record {path}."
    if plan.glossary_terms and GLOSSARY not in written:
        yield f"No step adds the proposed terms to {GLOSSARY}."
    for path in written:
        if not (plan.glossary_terms if path == GLOSSARY else path in drafted):
            yield f"A step writes {path}, but the plan has no draft of what goes there."


def _script_defects(plan: PlanBody) -> Iterator[str]:
    scripts = plan.conformance_scripts
    yield from (f"Two conformance scripts have the path {path}." for path in repeated(each.path for each in scripts))
    for script in scripts:
        text = script.interpreter + script.content
        if not _SCRIPT_PATH.fullmatch(script.path):
            yield f"A conformance script's path reads qa/NAME, not {script.path}."
        if not script.content.strip() or not script.interpreter.strip():
            yield f"The conformance script {script.path} needs both content and an interpreter."
        elif printable(text) != text:
            yield f"The conformance script {script.path} holds a control character."


def _unknown_stages(plan: PlanBody) -> Iterator[str]:
    naming = [
        *((f"The design detail on {each.surface}", each.stages) for each in plan.design_details),
        *((each.id, each.stages) for each in plan.preparations),
        *((f'The variation point "{each.behaviour}"', each.stages) for each in plan.variation_points),
        *((f'The test seam "{each.boundary}"', each.stages) for each in plan.test_seams),
        *((each.path, each.stages) for each in plan.conformance_scripts),
    ]
    numbers = {stage.number for stage in plan.stages}
    for what, named in naming:
        yield from (f"{what} names stage {each}, which does not exist." for each in named if each not in numbers)
