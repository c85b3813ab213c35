"""`okstra convergence`, which offers the voting engine to other orchestrators."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from okstra.cli.output import say

F = TypeVar("F", bound=Callable[..., None])


def _file(flag: str, meaning: str, *, required: bool = True) -> Callable[[F], F]:
    return click.option(flag, type=click.Path(dir_okay=False, path_type=Path), required=required, help=meaning)


_work_state = _file("--work-state", "The state between rounds.")


@click.group("convergence", epilog="Example: okstra convergence seed --groups g.json --work-state w.json")
def convergence_command() -> None:
    """Drive the voting engine through JSON files.

    For orchestrators that call the agents themselves: seed, then plan-round and apply-round until the plan says
    finalize, then finalize. No model is called.
    """


@convergence_command.command(epilog="Example: okstra convergence seed --groups g.json --work-state w.json")
@_file("--groups", "The workers, the settings and the grouped findings.")
@_work_state
@_file("--final-state", "A final state to reuse, if it exists and is sound.", required=False)
@click.option(
    "--migration-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where replaced states are kept; by default, migrations/ beside the work state.",
)
@click.option("--restart-from-round0", is_flag=True, help="Archive the existing states and start again.")
def seed(
    groups: Path, work_state: Path, final_state: Path | None, migration_dir: Path | None, restart_from_round0: bool
) -> None:
    """Start or resume, and print which."""
    from okstra.crosscheck.convergence_files import seed

    say(seed(groups, work_state, final_state, migration_dir, restart=restart_from_round0))


@convergence_command.command(epilog="Example: okstra convergence plan-round --work-state w.json --plan p.json")
@_work_state
@_file("--plan", "Where to write the plan.")
def plan_round(work_state: Path, plan: Path) -> None:
    """Write who is to judge what in the next round."""
    from okstra.crosscheck.convergence_files import plan_round

    say(plan_round(work_state, plan).action)


@convergence_command.command(
    epilog="Example: okstra convergence apply-round --work-state w.json --plan p.json --results r.json"
)
@_work_state
@_file("--plan", "The plan of this round.")
@_file("--results", "How each batch ended, and the votes.")
def apply_round(work_state: Path, plan: Path, results: Path) -> None:
    """Count the votes of one round."""
    from okstra.crosscheck.convergence_files import apply_round

    held = apply_round(work_state, plan, results).round_history[-1]
    say(f"Round {held.round}: {held.resolved_count} resolved, {held.carried_forward_count} still queued")


@convergence_command.command(
    epilog="Example: okstra convergence apply-critic-gaps --work-state w.json --results r.json"
)
@_work_state
@_file("--results", "The critic's gaps, how each batch ended, and the votes.")
def apply_critic_gaps(work_state: Path, results: Path) -> None:
    """Count the votes on what a critic found missing."""
    from okstra.crosscheck.convergence_files import apply_critic_gaps

    findings = apply_critic_gaps(work_state, results).findings
    gaps = [each.classification for each in findings if each.critic_gap]
    say(f"Gaps supported: {sum(bool(gap and gap.upheld) for gap in gaps)} of {len(gaps)}")


@convergence_command.command(epilog="Example: okstra convergence finalize --work-state w.json --output f.json")
@_work_state
@_file("--output", "Where to write the final state.")
def finalize(work_state: Path, output: Path) -> None:
    """Classify every finding once the rounds have ended."""
    from okstra.crosscheck.convergence_files import finalize

    say(finalize(work_state, output).final_state)


@convergence_command.command(epilog="Example: okstra convergence validate --state f.json --kind final")
@_file("--state", "The state to check.")
@click.option("--kind", type=click.Choice(["final", "work"]), required=True, help="Which kind of state it is.")
def validate(state: Path, kind: str) -> None:
    """Replay a state's votes; exit 1 on any difference."""
    from okstra.crosscheck.convergence_files import validate

    differences = validate(state, final=kind == "final")
    say("\n".join(differences) or "valid")
    if differences:
        raise click.exceptions.Exit(1)


@convergence_command.command(epilog="Example: okstra convergence group --findings in.json --groups g.json")
@_file("--findings", "The findings of every worker.")
@_file("--groups", "Where to write the groups, ready for seed.")
def group(findings: Path, groups: Path) -> None:
    """Group findings by their words, with no model."""
    from okstra.crosscheck.convergence_files import group

    made = group(findings, groups).groups
    say(f"Findings: {sum(len(each.source_items) for each in made)}, groups: {len(made)}")
