from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import say_wrapped


@click.command("dismiss", epilog='Example: okstra dismiss F-002 --why "The caller validates it"')
@click.argument("finding")
@click.option("--why", default="", metavar="TEXT", help="The reason, for whoever reads it later.")
@click.option("--undo", is_flag=True, help="Take the dismissal back.")
@options.project_root
def command(finding: str, why: str, undo: bool, project_root: Path | None) -> None:
    """Stop a review finding from failing the gate again.

    FINDING is an id from the latest review (F-002) or a lasting one (R-1a2b3c4d). It holds until that code changes.
    """
    from okstra.review.dismissals import dismiss, restore
    from okstra.store.project import project_at

    project = project_at(project_root)
    known = restore(project, finding) if undo else dismiss(project, finding, why)
    say_wrapped(f"{'Restored' if undo else 'Dismissed'} {known.identity}: {known.title}")
    say_wrapped("It counts here at once, and for others once .okstra/dismissed.toml is on their base branch.")
