from typing import Any

import click

from okstra.cli.looking_back import look_back, scope


@click.command("error-report", epilog="Example: okstra error-report dev-7311")
@scope
def command(**given: Any) -> None:
    """Show failures by cause, and the runs that stopped.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_errors
    from okstra.insight.stats import error_report

    look_back(error_report, show_errors, **given)
