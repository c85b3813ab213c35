from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped
from okstra.text import one_line


@click.command("task-show", epilog="Example: okstra task-show dev-7311")
@options.task
@options.as_json
@options.project_root
def command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Recap a task's runs and your decisions."""
    from okstra.cli.task_screen import show_standing
    from okstra.run.status import summary_of
    from okstra.store.catalog import find_task, listing_of
    from okstra.store.project import project_at
    from okstra.tasks.history import recap

    found = find_task(project_at(project_root), task)
    listing, history = listing_of(found), recap(found)
    if as_json:
        say_json(history.model_dump(mode="json") | summary_of(listing))
        return
    show_standing(listing)
    if history.runs:
        say("\nRuns", bold=True)
    for run in history.runs:
        stage = f", stage {run.stage}" if run.stage else ""
        say(f"  {run.started_at.astimezone():%Y-%m-%d %H:%M}  {run.task_type} {run.seq}{stage}: {run.result}")
        if run.headline:
            say_wrapped(one_line(run.headline, 300), first=" " * 20)
    if history.decisions:
        say("\nYour decisions", bold=True)
    for decision in history.decisions:
        say_wrapped(one_line(decision.text, 500), first=f"  {decision.at.astimezone():%Y-%m-%d %H:%M}  ")
