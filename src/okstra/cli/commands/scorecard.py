from typing import Any

import click

from okstra.cli.looking_back import look_back, scope


@click.command("scorecard", epilog="Example: okstra scorecard reviews")
@scope
def command(**given: Any) -> None:
    """Show what each model found, and at what cost.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_scorecard
    from okstra.insight.stats import scorecard_report

    look_back(scorecard_report, show_scorecard, **given)
