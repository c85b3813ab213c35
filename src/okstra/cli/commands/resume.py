from pathlib import Path
from typing import Any

import click

from okstra.cli import options, run_flags
from okstra.cli.running import RunCommand, conduct, given


def _pairs(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = {worker: spec for worker, _, spec in (value.partition("=") for value in values)}
    if not all(pairs) or not all(pairs.values()):
        raise click.BadParameter("write it as WORKER=PROVIDER[:MODEL], such as codex=gemini.")
    return pairs


@click.command("resume", cls=RunCommand, epilog="Example: okstra resume --wait")
@options.task
@click.option("--wait", is_flag=True, help="Sleep until a usage limit resets.")
@click.option("--without", multiple=True, metavar="WORKER", help="Go on without this worker.")
@click.option("--replace", multiple=True, metavar="WORKER=PROVIDER[:MODEL]", callback=_pairs, help="Swap a worker.")
@click.option("--stage", type=int, metavar="N", help="Resume this stage's run.")
@run_flags.caps
@run_flags.detach
@options.as_json
@options.project_root
def command(detach: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Go on with an unfinished run, paying for nothing twice.

    It keeps the settings and the code that the run began with. Completed calls are reused; failed ones are tried again.
    """
    from okstra.run.resume import ResumeRequest, resume

    fields = {name: flags.pop(name) for name in ("task", "wait", "without", "replace", "stage")}
    request = ResumeRequest(root=project_root, flags=given(flags), **fields)
    conduct(lambda session: resume(request, session), as_json=as_json, detach=detach)
