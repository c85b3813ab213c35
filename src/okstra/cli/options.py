"""The options and arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from okstra.store.catalog import task_folders
from okstra.store.layout import Project
from okstra.store.project import find_root

F = TypeVar("F", bound=Callable[..., Any])


def all_of(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_root = click.option(
    "--project-root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project's folder; by default, found from the current one.",
)


def _task_ids(context: click.Context, parameter: click.Parameter, begun: str) -> list[str]:

    return [found.id for found in task_folders(Project(find_root(), "")) if found.id.startswith(begun)]


task = click.argument("task", required=False, shell_complete=_task_ids)


def _switch(*names: str, help: str, value: bool = True) -> Callable[[F], F]:
    """A flag that is None when absent, so that it leaves the lower layers of settings alone."""
    return click.option(*names, flag_value=value, default=None, type=bool, help=help)


# Each of these is a setting of the same name.
caps = all_of(
    click.option("--timeout", type=float, metavar="SECONDS", help="The deadline of each call."),
    click.option("--max-cost", type=float, metavar="USD", help="Pause the run at this estimated cost."),
    click.option("--max-calls", type=int, metavar="N", help="Pause the run after this many calls."),
    click.option("--jobs", type=int, metavar="N", help="How many calls run at once."),
)
cross_check = all_of(
    click.option("--workers", metavar="LIST", help="The roster, such as claude,codex:MODEL,report-writer."),
    click.option("--claude-model", metavar="MODEL", help="The model of Claude's analysers."),
    click.option("--codex-model", metavar="MODEL", help="The model of Codex's analysers."),
    click.option("--antigravity-model", metavar="MODEL", help="The model of Antigravity's analysers."),
    click.option("--lead-model", metavar="[PROVIDER:]MODEL", help="The model that groups findings."),
    click.option("--report-writer-model", metavar="[PROVIDER:]MODEL", help="The model that writes the report."),
    click.option("--critic", metavar="PROVIDER[:MODEL]", help="Add a critic, who looks for what all have missed."),
    click.option("--max-rounds", type=int, metavar="1-3", help="Rounds of voting."),
    click.option("--adversarial/--no-adversarial", default=None, help="Whether voters must try to refute."),
    _switch("--no-convergence", "convergence", value=False, help="Hold no vote."),
    _switch("--challenge-all", help="Vote even on findings that several raised."),
    click.option("--grouping", type=click.Choice(["model", "local"]), help="What groups the findings."),
    click.option("--prove/--no-prove", default=None, help="Whether findings' checks and patches are run in a sandbox."),
    click.option("--fail-on", metavar="SEVERITY", help="Exit 4 if a finding this grave is confirmed."),
    click.option("--report-language", metavar="TAG", help="Translate the report, such as ko; auto follows the brief."),
    _switch("--panes", help="Follow each call in a pane of tmux or cmux."),
    _switch("--repo-map", help="Give the workers a small map of the repository, made from git."),
    click.option("--graph/--no-graph", default=None, help="Whether analysers get hints on who calls the code."),
    click.option("--runner", type=click.Choice(["local", "temporal"]), help="Where read-only calls are made."),
    click.option("--code-remote", metavar="REMOTE", help="The git remote that takes the code to other machines."),
    caps,
)
settings = all_of(
    cross_check,
    _switch("--no-plan-verification", "plan_verification", value=False, help="Hold no vote on a plan's items."),
)

# Each of these is a field of RunOptions.
directive = click.option("--directive", metavar="TEXT", help="An extra instruction for every worker.")
paths = click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="Concentrate on this path; may be repeated."
)
quick = _switch("--quick", help="One round of votes, and no writer.")
run_options = all_of(
    directive,
    click.option("--base-ref", metavar="REF", help="Analyse this commit in place of HEAD."),
    _switch("--uncommitted", help="Let the workers see uncommitted work."),
    paths,
    click.option("--repro", metavar="CMD", help="Run this in a copy, and show everyone its output."),
    quick,
)


def _check_stage(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value not in (None, "all") and not (str(value).isdecimal() and int(str(value))):
        raise click.BadParameter("give a stage's number, or `all`.")
    return value


executing = all_of(
    click.option("--executor", metavar="PROVIDER[:MODEL]", help="Who writes the code."),
    _switch("--no-sandbox", "sandbox", value=False, help="Consent to run what cannot be confined."),
    _switch("--allow-network", help="Let the plan's commands and the executor's shell use the network."),
)
# For the phases from implementation on.
building = all_of(
    click.option("--stage", metavar="N|all", callback=_check_stage, help="By default the first stage that is ready."),
    executing,
    click.option("--fix-cycle", type=bool, metavar="yes|no", help="Whether to go on from a failed verification."),
)
approving = all_of(
    _switch("--approve", help="Approve the plan as it stands, then implement."),
    click.option("--implementation-option", metavar="ID", help="With --approve, pick this option."),
)

detach = click.option("--detach", is_flag=True, help="Run in the background.")
dry_run = click.option(
    "--dry-run", is_flag=True, help="Show the roster, the prompt and the most calls; create nothing."
)
yes = click.option("--yes", is_flag=True, help="Confirm a survey's scope. It never answers or approves.")
