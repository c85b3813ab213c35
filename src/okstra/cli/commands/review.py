from pathlib import Path
from typing import Any

import click

from okstra.cli import options, run_flags
from okstra.cli.running import RunCommand, conduct, options_and_settings, show_preview


@click.command("review", cls=RunCommand, epilog="Example: okstra review --branch fix/cart --fail-on high")
@options.target
@click.option("--findings", multiple=True, type=Path, metavar="FILE", help="Also judge these: SARIF or any text.")
@click.option("--comment", is_flag=True, help="Post the result on the pull request, or update the earlier comment.")
@run_flags.directive
@run_flags.paths
@run_flags.quick
@run_flags.cross_check
@run_flags.dry_run
@run_flags.detach
@options.as_json
@options.project_root
def command(dry_run: bool, detach: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Cross-check your changes, a branch or a pull request.

    With no arguments it reviews staged, unstaged and untracked work. RANGE is A..B, or one commit.
    """
    from okstra.review.request import ReviewRequest, preview_review, review

    own = {
        "wanted": options.wanted_from(flags),
        "findings": flags.pop("findings"),
        "comment": flags.pop("comment"),
    }
    request = ReviewRequest(root=project_root, **own, **options_and_settings(flags))
    if dry_run:
        show_preview(preview_review(request), as_json=as_json)
    else:
        conduct(lambda session: review(request, session), as_json=as_json, detach=detach)
