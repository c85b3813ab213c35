"""The benchmark's command line: `python -m benchmarks.regressions`, from the top of the checkout."""

import sys
from pathlib import Path

import click

from benchmarks.regressions.cases import CASES, chosen, read_cases
from benchmarks.regressions.results import Busy, Roster, rosters_in
from benchmarks.regressions.tables import in_words, tables
from okstra.model.errors import OkstraError, Refused
from okstra.text import counted, slug
from okstra.workspace.sandbox_trial import sandbox_problem

_HOME = Path(__file__).parents[2] / ".regressions"
_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
_case_file = click.option("--cases", "case_file", type=Path, default=CASES, help="Another list than cases.toml.")
_only = click.option("--case", "only", multiple=True, metavar="NAME", help="Only the cases whose names begin so.")
_out = click.option("--out", type=_FOLDER, default=_HOME / "results", help="Where reviews and results are kept.")


@click.group()
def main() -> None:
    """Review changes that brought real defects in, and score the findings by running their checks."""


@main.command("list")
@_case_file
@_only
def list_cases(case_file: Path, only: tuple[str, ...]) -> None:
    """Name the cases."""
    for case in chosen(read_cases(case_file), only):
        click.echo(f"{case.name:24} {f'fixed by {case.fixed_by[:7]}' if case.fixed_by else 'clean'}")


@main.command()
@_case_file
@_only
@_out
@click.option("--cache", type=_FOLDER, default=_HOME / "cache", help="Where the projects are cloned.")
@click.option("--roster", "name", default="default", metavar="NAME", help="The name of these results in the tables.")
@click.option("--yes", is_flag=True, help="Do not ask before paying.")
@click.argument("flags", nargs=-1)
def run(
    case_file: Path, only: tuple[str, ...], out: Path, cache: Path, name: str, yes: bool, flags: tuple[str, ...]
) -> None:
    """Review the cases that have no result yet, with your agents and at your cost.

    FLAGS, after `--`, go to `okstra review`. Several of these commands may run at once, and share the work.
    """
    if not name or name != slug(name):
        raise Refused(f"{name!r} cannot name a roster.", "Use small letters, digits and hyphens.")
    cases, roster = chosen(read_cases(case_file), only), Roster(out, name)
    roster.admit(flags)
    left = [case for case in cases if not roster.is_done(case)]
    click.echo(f"This pays for {counted(len(left), 'review')}; {len(cases) - len(left)} of {len(cases)} are done.")
    if left and (problem := sandbox_problem()):
        raise problem
    if left and not yes:
        click.confirm("Go on?", abort=True)
    for case in left:
        try:
            click.echo(f"{case.name}: {in_words(roster.run(case, flags, cache))}")
        except Busy as busy:
            click.echo(f"{case.name}: {busy}")
    click.echo(f"\n{tables(cases, rosters_in(out) or [roster])}")
    sys.exit(0 if all(map(roster.is_done, cases)) else 1)


@main.command()
@_case_file
@_only
@_out
def table(case_file: Path, only: tuple[str, ...], out: Path) -> None:
    """Print the results so far, one roster beside another. No agent is called."""
    if not (rosters := rosters_in(out)):
        raise Refused(f"There are no results in {out}.", "Make some with the command `run`, or give --out.")
    click.echo(tables(chosen(read_cases(case_file), only), rosters))


if __name__ == "__main__":
    try:
        main()
    except OkstraError as error:
        click.echo(error, err=True)
        sys.exit(error.exit_code)
