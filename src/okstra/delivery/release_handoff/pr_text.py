"""The text of the pull request, from the verification's record and the project's template."""

import re
from collections.abc import Iterator, Mapping, Sequence

from okstra.crosscheck.narrative import CoverageState
from okstra.delivery.final_verification.rules import FinalVerification
from okstra.delivery.section import checks_table
from okstra.model.brief import Brief
from okstra.model.manifest import Caveat
from okstra.planning.plan import PlanBody, RequirementState
from okstra.report.blocks import Block, Bullets, Mono, Paragraph
from okstra.report.markdown import draw_blocks
from okstra.workspace.forges import without_commands

_DEFAULT = """\
{{summary}}

## Changes

{{changes}}

## Requirements

{{requirements}}

## Verification

{{verification}}

## Risks

{{risks}}
"""
_PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LONGEST = 60_000


def pr_text(
    template: str,
    title: str,
    summary: str,
    *,
    brief: Brief,
    plan: PlanBody,
    verified: FinalVerification,
    caveats: Sequence[Caveat],
) -> str:
    risks = [
        *(f"Accepted condition: {each.text}" for each in verified.conditions),
        *verified.regression_notes,
        *(each.text for each in verified.residual_risks),
        *(each.text for each in caveats if each.is_failure),
    ]
    parts: dict[str, Sequence[Block]] = {
        "title": [Paragraph(title)],
        "summary": [Paragraph(summary)],
        "changes": _changes(plan, verified),
        "requirements": [Bullets(list(_requirements(plan, verified, brief)))],
        "verification": [Paragraph(["Run by okstra on", Mono(verified.commit[:12])]), checks_table(verified.checks)[0]],
        "risks": [Bullets(risks) if risks else Paragraph("The verification left none.")],
    }
    text = _filled(template, parts).strip()
    more = "\n\n(The report has the rest.)" if len(text) > _LONGEST else ""
    return f"{text[:_LONGEST]}{more}\n"


def _filled(template: str, parts: Mapping[str, Sequence[Block]]) -> str:
    """Fill in the placeholders.

    A template with none of the placeholders, such as a repository's own checklist, follows the usual text.
    """
    if parts.keys().isdisjoint(_PLACEHOLDER.findall(template)):
        template = f"{_DEFAULT}\n{template}"
    drawn = {name: without_commands(draw_blocks(blocks)) for name, blocks in parts.items()}
    return _PLACEHOLDER.sub(lambda found: drawn.get(found[1], found[0]), template)


def _requirements(plan: PlanBody, verified: FinalVerification, brief: Brief) -> Iterator[str]:
    """Say how each requirement stands, and what of the brief has none. The verifiers' word goes before the plan's."""
    unmet = {f"brief:{item.id}" for item in verified.brief_items if item.state is not CoverageState.ADDRESSED}
    for row in plan.requirement_coverage:
        if row.status is not RequirementState.COVERED:
            yield f"{row.statement} ({'not done' if row.status.unmet else 'done otherwise'}: {row.explanation})"
        elif row.source in unmet or (unmet and not brief.items):  # a brief without items is judged as a whole
            yield f"{row.statement} (planned, but not confirmed: see the risks)"
        else:
            yield f"{row.statement} ({'no command shows it' if row.by_inspection else row.status})"
    planned = {row.source for row in plan.requirement_coverage}
    yield from (f"{item.text} (left out of the plan)" for item in brief.items if f"brief:{item.id}" not in planned)


def _changes(plan: PlanBody, verified: FinalVerification) -> list[Block]:
    """List the changed files by stage. It goes by the diff, which may hold earlier work, and lack a planned file."""
    changed = [file.path for file in verified.files]
    by_stage = [
        (stage.title, [path for path in changed if path in {file.path for file in stage.files}])
        for stage in plan.stages
    ]
    others = [path for path in changed if not any(path in paths for _, paths in by_stage)]
    rows = [*by_stage, *[("Also changed:", others)] * bool(others)]
    return [Bullets([[title, *map(Mono, paths)] for title, paths in rows], True)]
