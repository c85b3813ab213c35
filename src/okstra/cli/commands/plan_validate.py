import sys
from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped


@click.command("plan-validate", epilog="Example: okstra plan-validate final-report-….data.json")
@click.argument("record", type=Path)
@options.as_json
def command(record: Path, as_json: bool) -> None:
    """Say whether a plan may be implemented, or why not.

    Exits 0 if it may, and 1 if not.
    """
    from okstra.planning.inspect import why_not

    obstacles = why_not(record)
    if as_json:
        say_json({"implementable": not obstacles, "reasons": [each._asdict() for each in obstacles]})
    else:
        say("This plan may not be implemented." if obstacles else "This plan is approved, and may be implemented.")
        for each in obstacles:
            say_wrapped(each.problem, first="- ")
            say(f"  {each.fix}")
    sys.exit(bool(obstacles))
