from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from okstra.cli.looking_back import look_back, scope
from okstra.cli.output import say, say_wrapped

if TYPE_CHECKING:
    from okstra.insight.bundle import Bundle

_WITH_TEXT = "It holds briefs, prompts, answers and your code. Keys are taken out, but read it before you send it."
_WITHOUT = "It holds causes, exit codes and times, but no code, brief, prompt or message. --include-text adds those."


@click.command("error-zip", epilog="Example: okstra error-zip dev-7311 --output bug.zip")
@click.option("--output", type=Path, metavar="FILE", help="Write it here; by default, in a temporary folder.")
@click.option("--include-text", is_flag=True, help="Add messages, logs, prompts and briefs, which quote your code.")
@scope
def command(output: Path | None, include_text: bool, **given: Any) -> None:
    """Pack what went wrong into a zip for a bug report.

    TASK may also be a group. With none, it looks at every task and review.
    """
    from okstra.insight.bundle import error_bundle

    look_back(lambda survey: error_bundle(survey, output, with_text=include_text), _show, **given)


def _show(bundle: "Bundle") -> None:
    from okstra.text import counted

    if bundle.path is None:
        say("No run has had an error, so there is nothing to pack.")
        return
    say(bundle.path, bold=True)
    older = f"; {bundle.runs_left_out:,} older ones were left out" if bundle.runs_left_out else ""
    say_wrapped(f"{counted(bundle.runs, 'run')} with errors{older}. {_WITH_TEXT if bundle.includes_text else _WITHOUT}")
