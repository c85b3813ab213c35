from typing import Any

import click

from okstra.cli.looking_back import look_back, scope


@click.command("stats", epilog="Example: okstra stats")
@scope
def command(**given: Any) -> None:
    """Show cost, time, errors, and what each vendor adds.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_overview
    from okstra.insight.stats import overview

    look_back(overview, show_overview, **given)
