"""A final verification in the report."""

from collections.abc import Sequence

from okstra.model.blocks import Block, Bullets, Facts, Inline, Mono, Ref, Section
from okstra.phases.final_verification.model import FinalVerification, Point
from okstra.report.sections.changes import files_table
from okstra.report.sections.checks import checks_table


def section(result: FinalVerification) -> list[Block]:
    facts: list[tuple[str, Inline]] = [("Branch", Mono(result.branch)), ("Commit", Mono(result.commit[:12]))]
    return [
        Section("Blockers", [_points(result.blockers)]),
        Section("Conditions", [_points(result.conditions)]),
        Section("Commands that okstra ran", checks_table(result.checks)),
        Section("Residual risks", [_points(result.residual_risks)]),
        Section("What could regress", [Bullets(result.regression_notes)]),
        Section("What was verified", [Facts(facts), files_table(result.files)]),
    ]


def _points(points: Sequence[Point]) -> Bullets:
    return Bullets([[Ref(point.finding_id), point.text] if point.finding_id else point.text for point in points])
