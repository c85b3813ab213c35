from typing import Any

import click

from okstra.cli.looking_back import look_back, scope


@click.command("log-report", epilog="Example: okstra log-report")
@scope
def command(**given: Any) -> None:
    """Show how much room the logs take.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_logs
    from okstra.insight.stats import log_report

    look_back(log_report, show_logs, **given)
