from typing import Any

import click

from okstra.cli.looking_back import look_back, scope


@click.command("token-usage", epilog="Example: okstra token-usage --task-group billing")
@scope
def command(**given: Any) -> None:
    """Show tokens and cost by phase, worker and task.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_usage
    from okstra.insight.stats import usage_report

    look_back(usage_report, show_usage, **given)
