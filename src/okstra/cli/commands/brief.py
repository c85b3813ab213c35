import shlex
from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped


@click.group("brief", epilog="Example: okstra brief check issue.md")
def command() -> None:
    """Start a brief, or see how one is read."""


@command.command("new", epilog='Example: okstra brief new "Add discount codes"')
@click.argument("title", required=False)
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Where; by default under .okstra/briefs/.")
@options.project_root
def new(title: str | None, output: Path | None, project_root: Path | None) -> None:
    """Write an empty brief with the sections that okstra knows."""
    from okstra.run.briefs import new_brief
    from okstra.store.project import project_at

    path = new_brief(project_at(project_root), title, output)
    shown = shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
    say(f"Wrote {shown}\nFill it in, then: okstra run {shown}")


@command.command("check", epilog="Example: okstra brief check issue.md --json")
@click.argument("brief")
@options.as_json
def check(brief: str, as_json: bool) -> None:
    """Show how a brief is read; no model is called.

    BRIEF is a file, a line of text, or - for standard input.
    """
    from okstra.run.briefs import check_brief

    reading = check_brief(brief)
    if as_json:
        say_json(reading.as_json())
        return
    read = reading.brief
    rows = [
        ("Title", read.title),
        ("Task", ":".join(filter(None, [read.task_group, reading.task_id]))),
        ("Starts in", reading.task_type),
        ("Tickets", ", ".join(read.tickets)),
        *((item.id, item.text) for item in read.items),
        *(("State", value) for value in read.expected_state),
        *(("Related", f"{each.relation} {each.task}") for each in read.related),
        *(("Confirmed", text) for text in read.confirmations),
        *(("Hypothesis", each.text) for each in read.hypotheses),
        ("Scope", ", ".join([*read.scope, *["confirmed"] * reading.scope_confirmed])),
        ("Lenses", ", ".join(read.lenses)),
        ("Candidates", f"at most {read.max_candidates}" if read.max_candidates else ""),
    ]
    for label, value in rows:
        if value:
            say_wrapped(value, first=f"{label:12}")
    for warning in read.warnings:
        say_wrapped(warning, first="! ", tone="warn")
