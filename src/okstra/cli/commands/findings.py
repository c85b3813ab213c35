"""The commands that show a finding and ask about one."""

from pathlib import Path
from typing import Any

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_next, say_wrapped
from okstra.cli.running import RunCommand, given_flags, run_watched, show_preview
from okstra.store.project import project_at

_task = click.option("--task-key", "task", metavar="KEY", help="Look in this task or review, and not the latest.")


@click.command("show", epilog="Example: okstra show F-002")
@click.argument("findings", metavar="[FINDING]...", nargs=-1)
@_task
@options.as_json
@options.project_root
def show_command(findings: tuple[str, ...], task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Print a finding in full, or list them all.

    It takes the latest review or error analysis. FINDING is an id (F-002), a lasting one (R-1a2b3c4d) or a cause
    (RC-1). You get its code, votes, check and patch, and what you have asked about it. No model is called.
    """
    from okstra.cli.blocks_screen import say_blocks
    from okstra.tasks.show import show

    shown = show(project_at(project_root), findings, task)
    if as_json:
        say_json(shown.as_json())
        return
    say_blocks(shown.blocks())
    say()
    say_next(*shown.next_step())


@click.command(
    "ask",
    cls=RunCommand,
    context_settings={"allow_extra_args": True},
    epilog='Example: okstra ask F-002 "Does any caller pass a page below 1?"',
)
@click.argument("finding")
@click.argument("question")
@_task
@click.option("--worker", metavar="PROVIDER[:MODEL]", help="Who answers; by default an agent that raised it.")
@click.option("--timeout", type=float, metavar="SECONDS", help="The call's deadline.")
@click.option("--max-cost", type=float, metavar="USD", help="Make no further attempt past this estimated cost.")
@click.option("--max-calls", type=int, metavar="N", help="Make no more attempts than this.")
@options.dry_run
@options.as_json
@options.project_root
def ask_command(dry_run: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Ask one agent about a finding, in one call.

    The agent knows the finding, the change and your earlier questions about it, and reads a copy of the code that was
    examined. Its citations are checked. The exchange is kept, and `okstra show FINDING` prints it again.
    """
    from okstra.cli.blocks_screen import say_blocks
    from okstra.cli.result_screen import cost_in_words
    from okstra.tasks.ask import AskRequest, ask, preview_ask
    from okstra.tasks.show import answer_block

    if more := click.get_current_context().args:
        raise click.UsageError(f'QUESTION is one argument. Put it in quotes: "{flags["question"]} {" ".join(more)}"')
    own = {name: flags.pop(name) for name in ("finding", "question", "task", "worker")}
    request = AskRequest(root=project_root, flags=given_flags(flags), **own)
    if dry_run:
        show_preview(preview_ask(request), as_json=as_json)
        return
    answered = run_watched(lambda session: ask(request, session), as_json=as_json)
    if as_json:
        say_json(answered.as_json())
        return
    (finding,) = answered.about.examined.findings
    say()
    say_wrapped(finding.title, first=f"{finding.finding_id}  ", bold=True)
    say()
    say_blocks([answer_block(answered.exchange)])
    for caveat in answered.caveats:
        say_wrapped(caveat, first="! ", tone="warn")
    say(f"\nCost    {cost_in_words([answered.call])}")
    say_next(*answered.about.next_step())
