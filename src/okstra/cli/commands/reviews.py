"""The commands that review a change, dismiss a finding, and check the citations in any text."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from okstra.cli import options
from okstra.cli.output import say, say_json, say_wrapped
from okstra.cli.running import RunCommand, options_and_settings, run_and_exit, show_preview
from okstra.store.files import decode, read_text
from okstra.store.project import find_root, project_at
from okstra.text import counted

if TYPE_CHECKING:
    from okstra.crosscheck.check import Checked
    from okstra.review.target import Wanted

_target_options = options.all_of(
    click.argument("commits", metavar="[RANGE]", required=False),
    click.option("--staged", is_flag=True, help="Review exactly what `git commit` would record."),
    click.option("--uncommitted", is_flag=True, help="Review the current branch together with its uncommitted work."),
    click.option("--branch", metavar="BRANCH", help="Review this branch since it left its base."),
    click.option("--base", metavar="REF", help="The base; by default the nearest default branch, local or remote."),
    click.option("--pr", "pull_request", type=click.IntRange(min=1), metavar="N", help="Review this pull request."),
    click.option("--task-key", "task", metavar="KEY", help="With --stage, review a stage of this task."),
    click.option("--stage", type=click.IntRange(min=1), metavar="N", help="The stage."),
)
_CANDIDATES_SHOWN = 5


@click.command(
    "review",
    cls=RunCommand,
    common=(
        "--staged",
        "--branch",
        "--uncommitted",
        "--base",
        "--pr",
        "--fail-on",
        "--workers",
        "--max-cost",
        "--dry-run",
    ),
    epilog="Example: okstra review --branch fix/cart --fail-on high",
)
@_target_options
@click.option("--findings", multiple=True, type=Path, metavar="FILE", help="Also judge these: SARIF or any text.")
@click.option("--comment", is_flag=True, help="Comment on the pull request, and resolve what is fixed.")
@click.option("--fresh", is_flag=True, help="Forget the earlier reviews of this change, and start over.")
@click.option("--allow-empty", is_flag=True, help="Do not refuse an empty change, as a hook must not.")
@options.directive
@options.paths
@options.quick
@options.cross_check
@options.dry_run
@options.detach
@options.as_json
@options.project_root
def review_command(dry_run: bool, detach: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Cross-check your changes, a branch or a pull request.

    With no arguments it reviews staged, unstaged and untracked work. RANGE is A..B, or one commit.
    """
    from okstra.review.request import ReviewRequest
    from okstra.run.start import preview, start

    own = {
        "wanted": _pop_target(flags),
        "findings": flags.pop("findings"),
        "comment": flags.pop("comment"),
        "fresh": flags.pop("fresh"),
        "allow_empty": flags.pop("allow_empty"),
    }
    request = ReviewRequest(root=project_root, **own, **options_and_settings(flags))
    if dry_run:
        show_preview(preview(request), as_json=as_json)
    else:
        run_and_exit(lambda session: start(request, session), as_json=as_json, detach=detach)


@click.group("code-review", epilog="Example: okstra code-review target --branch fix/cart")
def code_review_command() -> None:
    """Show what a review would compare."""


@code_review_command.command("target", epilog="Example: okstra code-review target --branch fix/cart")
@_target_options
@click.option("--json", is_flag=True, expose_value=False, help="The output is JSON with or without it.")
@options.project_root
def target(project_root: Path | None, **flags: Any) -> None:
    """Print the commits and the file of the next review, as JSON."""
    from okstra.review.target import find_target, resolution

    project = project_at(project_root)
    say_json(resolution(project, find_target(project, _pop_target(flags))))


def _pop_target(flags: dict[str, Any]) -> "Wanted":
    """Take the flags that say what to review out of `flags`."""
    from okstra.review.target import Wanted

    return Wanted(**{name: flags.pop(name) for name in Wanted.__dataclass_fields__})


@click.command("dismiss", epilog='Example: okstra dismiss F-002 --why "The caller validates it"')
@click.argument("finding")
@click.option("--why", default="", metavar="TEXT", help="The reason, for whoever reads it later.")
@click.option("--undo", is_flag=True, help="Take the dismissal back.")
@options.project_root
def dismiss_command(finding: str, why: str, undo: bool, project_root: Path | None) -> None:
    """Stop a review finding from failing the gate again.

    FINDING is an id from the latest review (F-002) or a lasting one (R-1a2b3c4d). It holds until that code changes.
    """
    from okstra.review.dismissals import dismiss, restore

    project = project_at(project_root)
    known = restore(project, finding) if undo else dismiss(project, finding, why)
    say_wrapped(f"{'Restored' if undo else 'Dismissed'} {known.identity}: {known.title}")
    say_wrapped("It counts here at once, and for others once .okstra/dismissed.toml is on their base branch.")


@click.command("check", epilog="Example: okstra check review.md --rev main")
@click.argument("file")
@click.option("--rev", metavar="REV", help="Check against this commit, not the working tree.")
@options.project_root
@options.as_json
def check_command(file: str, rev: str | None, project_root: Path | None, as_json: bool) -> int:
    """Check the citations in a text against the code.

    FILE is a review, a log, a stack trace or any other text; - reads standard input. A code block that directly
    follows a citation is its quote. No model is called. Exits with 1 if a citation is missing or a mismatch.
    """
    from okstra.crosscheck.check import check_text

    text = read_text(Path(file), "the text") if file != "-" else decode(sys.stdin.buffer.read() if sys.stdin else b"")
    checked = check_text(text, find_root(project_root), rev)
    if as_json:
        say_json({"citations": [each.as_json() for each in checked]}, indent=None)
    else:
        say("\n".join([*map(_citation_row, checked), _citation_summary(checked)]))
    return int(any(each.evidence.status.wrong for each in checked))


def _citation_row(checked: "Checked") -> str:
    found = checked.evidence
    notes = [f"{'mapped from' if found.mapped else 'cited as'} {found.claimed.label}"] if found.claimed else []
    if found.status == "mismatch":
        notes.append("the quote is not in the file" if found.quote else "the file has no such line")
    elif found.status == "missing":
        notes.append("the name fits several files" if found.candidates else "no such file in the project")
    row = f"{found.status:<10} {found.label}" + (f"  ({'; '.join(notes)})" if notes else "")
    candidates = found.candidates[:_CANDIDATES_SHOWN] + ["…"] * (len(found.candidates) > _CANDIDATES_SHOWN)
    return "\n".join([row, *(f"{'':<13}{path}" for path in candidates)])


def _citation_summary(checked: "list[Checked]") -> str:
    from okstra.crosscheck.evidence import EvidenceStatus

    statuses = [each.evidence.status for each in checked]
    counts = [f"{statuses.count(status):,} {status}" for status in EvidenceStatus if status in statuses]
    return f"\n{counted(len(checked), 'citation')}: {', '.join(counts)}." if checked else "No citations found."
