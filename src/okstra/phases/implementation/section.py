"""A stage in the report."""

from okstra.model.blocks import Badge, Block, Bullets, Card, Facts, Inline, Mono, Paragraph, Remark, Section
from okstra.phases.implementation.model import Implementation, Round
from okstra.report.sections.changes import files_table
from okstra.report.sections.checks import checks_table


def section(work: Implementation) -> list[Block]:
    *earlier, last = work.rounds
    facts: list[tuple[str, Inline]] = [
        ("Branch", Mono(work.branch)),
        ("Commits", Mono(f"{work.base_commit[:12]}..{work.commit[:12]}")),
        ("Tag", Mono(work.tag or "")),
    ]
    return [
        Section("The change", [Facts(facts), files_table(work.files), *_account(last)]),
        Section("Commands that okstra ran", checks_table(last.checks)),
        Section("Earlier attempts", [_card(number, each) for number, each in enumerate(earlier, 1)], folded=True),
    ]


def _account(made: Round) -> list[Block]:
    return [Remark(["The executor", Badge("in its own words")], [Paragraph(made.summary)])] if made.summary else []


def _card(number: int, made: Round) -> Card:
    blocks = [*_account(made), Paragraph("It went back because:"), Bullets(made.blockers), *checks_table(made.checks)]
    return Card(f"Attempt {number}", blocks, badges=[Badge("sent back", "warn")])
