from pathlib import Path

import click

from okstra.cli.output import say_json


@click.command("incremental-scope", epilog="Example: okstra incremental-scope --prev-data RECORD --impacted 2,3")
@click.option("--prev-data", type=Path, required=True, metavar="RECORD", help="The earlier plan's record.")
@click.option("--prev-base-sha", metavar="SHA", help="Its base commit; by default, the one in the record.")
@click.option("--cur-base-sha", metavar="SHA", help="The base commit now; by default, the same.")
@click.option("--impacted", default="", metavar="N,N", help="Stages known to be touched.")
@click.option("--answered-clarifications", default="", metavar="ID,ID", help="Answers to trace to their stages.")
@click.option("--full-reason", metavar="TEXT", help="Verify in full, for this reason.")
def command(
    prev_data: Path,
    prev_base_sha: str | None,
    cur_base_sha: str | None,
    impacted: str,
    answered_clarifications: str,
    full_reason: str | None,
) -> None:
    """Say which stages a new plan must verify again.

    Prints JSON: the mode (incremental, full or unresolved), the stages to verify and to carry over, and the reason.
    """
    from okstra.planning.inspect import scope_of_rerun

    if prev_base_sha and not cur_base_sha:
        raise click.UsageError("--prev-base-sha needs --cur-base-sha to compare with.")
    if not all(number.isdecimal() for number in _listed(impacted)):
        raise click.UsageError(f"--impacted takes the numbers of stages, such as 2,3, not “{impacted}”.")
    stages = [int(number) for number in _listed(impacted)]
    bases, answered = (prev_base_sha, cur_base_sha), _listed(answered_clarifications)
    scope = scope_of_rerun(prev_data, bases=bases, impacted=stages, answered=answered, full_reason=full_reason)
    say_json(scope.model_dump(mode="json"))


def _listed(text: str) -> list[str]:
    return text.replace(",", " ").split()
