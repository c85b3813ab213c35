from pathlib import Path
from typing import Any

import click

from okstra.cli import options, run_flags
from okstra.cli.running import RunCommand, at_a_terminal, conduct, request_from, show_preview


@click.command(
    "run",
    cls=RunCommand,
    context_settings={"allow_extra_args": True},
    epilog='Example: okstra run "checkout fails when the cart holds a gift card"',
)
@click.argument("brief", required=False)
@click.option(
    "--task-type", metavar="PHASE", help="The phase; by default the task's next, or what the brief calls for."
)
@click.option("--task-group", metavar="GROUP", help="The task's group.")
@click.option("--task-id", metavar="ID", help="The task's id; by default made from the brief.")
@click.option("--task-key", metavar="KEY", help="The task, as PROJECT:GROUP:ID or a unique id.")
@run_flags.run_options
@run_flags.settings
@run_flags.building
@run_flags.approving
@click.option(
    "--clarification-response", "responses", multiple=True, type=Path, help="Take in this file of answers first."
)
@click.option(
    "--resume-clarification", is_flag=True, help="Take in all answers under the task's user-responses/ first."
)
@run_flags.dry_run
@run_flags.detach
@run_flags.yes
@options.as_json
@options.project_root
def command(
    brief: str | None, dry_run: bool, detach: bool, as_json: bool, project_root: Path | None, **flags: Any
) -> None:
    """Cross-check a failure, a question or a brief.

    BRIEF is a sentence, a file, or - for standard input. Several agents work on it independently, their citations are
    checked, they vote on each other's findings, and what survives goes into a report.
    """
    from okstra.run.briefs import read_brief
    from okstra.run.start import preview, start

    if more := click.get_current_context().args:
        raise click.UsageError(f'BRIEF is one argument. Put a sentence in quotes: "{brief} {" ".join(more)}"')
    own = ("task_type", "task_group", "task_id", "task_key", "responses", "resume_clarification", "yes")
    fields = {name: flags.pop(name) for name in own}
    request = request_from(flags, root=project_root, brief=None if brief is None else read_brief(brief), **fields)
    if brief is None and not (request.task_key or request.task_id) and at_a_terminal():
        from okstra.cli.wizard import complete

        request = complete(request)
    if dry_run:
        show_preview(preview(request), as_json=as_json)
    elif request.all_stages:
        from okstra.cli.last_screen import show_result
        from okstra.delivery.stages import run_all_stages

        between = None if as_json else show_result
        conduct(lambda session: run_all_stages(request, session, between), as_json=as_json, detach=detach)
    else:
        conduct(lambda session: start(request, session), as_json=as_json, detach=detach)
