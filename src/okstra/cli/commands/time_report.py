from typing import Any

import click

from okstra.cli.looking_back import look_back, scope


@click.command("time-report", epilog="Example: okstra time-report dev-7311")
@scope
def command(**given: Any) -> None:
    """Show the agents' time by phase, worker and task.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_time
    from okstra.insight.stats import time_report

    look_back(time_report, show_time, **given)
