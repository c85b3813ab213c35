from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.looking_back import tell
from okstra.cli.output import say, say_wrapped

if TYPE_CHECKING:
    from okstra.insight.rules.schedule import Schedule

_FORMATS = click.Choice(["text", "json", "mermaid", "html"], case_sensitive=False)


@click.command("schedule", epilog="Example: okstra schedule billing --output billing.html")
@click.argument("group")
@click.option("--format", "view", type=_FORMATS, help="Text unless you say, or --output ends in .html or .mmd.")
@click.option("--output", type=Path, metavar="FILE", help="Write the chart here, and not to standard output.")
@options.as_json
@options.project_root
def command(group: str, view: str | None, output: Path | None, as_json: bool, project_root: Path | None) -> None:
    """Order a group's unfinished tasks, as a Gantt chart.

    Tasks follow what their briefs say that they depend on. Effort is the brief's `effort`, else it comes from the
    plan's stages or the agents' estimate, else it is assumed.
    """
    from okstra.insight.schedule import chart_of, schedule
    from okstra.insight.survey import find_group, survey
    from okstra.store.files import write_output
    from okstra.store.project import project_at

    chart = _chart_wanted(view, output, as_json)
    project = project_at(project_root)
    surveyed = survey(project, group=group)
    made = schedule(surveyed, find_group(project, group))
    if chart and output:
        write_output(output, chart_of(made, chart))

    def show_chart(made: "Schedule") -> None:
        say(str(output.absolute()) if output else chart_of(made, str(chart)).removesuffix("\n"))

    as_json = as_json or view == "json"
    tell(made, show_chart if chart else _show, surveyed.unreadable, as_json=as_json, any_read=bool(surveyed.runs))


def _chart_wanted(view: str | None, output: Path | None, as_json: bool) -> str | None:
    by_name = {".html": "html", ".htm": "html", ".mmd": "mermaid"}.get(output.suffix.lower()) if output else None
    chart = view if view in ("mermaid", "html") else None if view else by_name
    if output and not chart:
        raise click.UsageError("--output is for a chart: add --format html or --format mermaid.")
    if as_json and view not in (None, "json") and not output:
        raise click.UsageError(f"--json and --format {view} would both print; give one of them.")
    return chart


def _show(made: "Schedule") -> None:
    from okstra.cli.table import say_table
    from okstra.insight.schedule import days, headline, legend

    if not made.tasks:
        say(f"No task in {made.group} is unfinished.")
        return
    say_wrapped(headline(made), bold=True)
    say()
    rows = [
        (
            slot.task_id,
            _bar(slot.start_day / made.days, slot.end_day / made.days, slot.critical),
            slot.effort_basis,
            days(slot.effort_days),
            f"{slot.start_day:g}",
        )
        for slot in made.tasks
    ]
    say_table(("Task", "", "Basis", "Effort", "Start"), rows, left=3)
    say()
    say_wrapped(" → ".join(made.critical_path), first="Critical path (#): ", indent=2)
    say_wrapped(legend(made))
    for note in made.notes:
        say_wrapped(note, first="! ", tone="warn")


def _bar(start: float, end: float, critical: bool, width: int = 20) -> str:
    """`start` and `end` are shares of the whole."""
    first = min(round(start * width), width - 1)
    return ("." * first + ("#" if critical else "=") * max(round(end * width) - first, 1)).ljust(width, ".")
