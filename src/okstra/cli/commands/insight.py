"""The commands that look across many runs: statistics, error reports, the audit and the schedule."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from okstra.cli import options
from okstra.cli.output import NONE_READ, say, say_json, say_table, say_wrapped, warn_of_skipped
from okstra.store.catalog import Unreadable
from okstra.store.files import write_output
from okstra.store.project import project_at
from okstra.text import counted

if TYPE_CHECKING:
    from okstra.insight.audit import Audit
    from okstra.insight.bundle import Bundle
    from okstra.insight.rules.schedule import Schedule
    from okstra.insight.survey import TaskScan

R = TypeVar("R")

_scope = options.all_of(
    options.task,
    click.option("--task-group", "group", metavar="GROUP", help="Only this group; `reviews` for the reviews."),
    options.as_json,
    options.project_root,
)
_WITH_TEXT = "It holds briefs, prompts, answers and your code. Keys are taken out, but read it before you send it."
_WITHOUT_TEXT = (
    "It holds causes, exit codes and times, but no code, brief, prompt or message. --include-text adds those."
)
_AUDIT_EXIT_CODES = {"passed": 0, "failed": 1, "unchecked": 5}
_AUDIT_TONES = {"passed": "good", "failed": "bad", "unchecked": "warn"}
_SCHEDULE_FORMATS = click.Choice(["text", "json", "mermaid", "html"], case_sensitive=False)


@click.command("stats", epilog="Example: okstra stats")
@_scope
def stats_command(**scope: Any) -> None:
    """Show cost, time, errors, and what each vendor adds.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_overview
    from okstra.insight.stats import overview

    _report_on(overview, show_overview, **scope)


@click.command("token-usage", epilog="Example: okstra token-usage --task-group billing")
@_scope
def token_usage_command(**scope: Any) -> None:
    """Show tokens and cost by phase, worker and task.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_usage
    from okstra.insight.stats import usage_report

    _report_on(usage_report, show_usage, **scope)


@click.command("time-report", epilog="Example: okstra time-report dev-7311")
@_scope
def time_report_command(**scope: Any) -> None:
    """Show the agents' time by phase, worker and task.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_time
    from okstra.insight.stats import time_report

    _report_on(time_report, show_time, **scope)


@click.command("log-report", epilog="Example: okstra log-report")
@_scope
def log_report_command(**scope: Any) -> None:
    """Show how much room the logs take.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_logs
    from okstra.insight.stats import log_report

    _report_on(log_report, show_logs, **scope)


@click.command("error-report", epilog="Example: okstra error-report dev-7311")
@_scope
def error_report_command(**scope: Any) -> None:
    """Show failures by cause, and the runs that stopped.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_errors
    from okstra.insight.stats import error_report

    _report_on(error_report, show_errors, **scope)


@click.command("scorecard", epilog="Example: okstra scorecard reviews")
@_scope
def scorecard_command(**scope: Any) -> None:
    """Show what each model found, and at what cost.

    TASK may also be a group. With none, it counts every task and review.
    """
    from okstra.cli.stats_screen import show_scorecard
    from okstra.insight.stats import scorecard_report

    _report_on(scorecard_report, show_scorecard, **scope)


@click.command("error-zip", epilog="Example: okstra error-zip dev-7311 --output bug.zip")
@click.option("--output", type=Path, metavar="FILE", help="Write it here; by default, in a temporary folder.")
@click.option("--include-text", is_flag=True, help="Add messages, logs, prompts and briefs, which quote your code.")
@_scope
def error_zip_command(output: Path | None, include_text: bool, **scope: Any) -> None:
    """Pack what went wrong into a zip for a bug report.

    TASK may also be a group. With none, it looks at every task and review.
    """
    from okstra.insight.bundle import error_bundle

    _report_on(lambda survey: error_bundle(survey, output, with_text=include_text), _show_bundle, **scope)


def _show_bundle(bundle: "Bundle") -> None:

    if bundle.path is None:
        say("No run has had an error, so there is nothing to pack.")
        return
    say(bundle.path, bold=True)
    older = f"; {bundle.runs_left_out:,} older ones were left out" if bundle.runs_left_out else ""
    say_wrapped(
        f"{counted(bundle.runs, 'run')} with errors{older}. {_WITH_TEXT if bundle.includes_text else _WITHOUT_TEXT}"
    )


@click.command("run-audit", epilog="Example: okstra run-audit dev-7311")
@_scope
def run_audit_command(**scope: Any) -> int:
    """Rebuild each record from the raw answers, and compare.

    It calls no agent and changes nothing. It exits with 1 if anything differs or a rule was broken, and with 5 if a
    record could not be rebuilt. TASK may also be a group. With none, it audits every task and review.
    """
    from okstra.insight.audit import audit

    return _AUDIT_EXIT_CODES[_report_on(audit, _show_audit, **scope).result]


def _show_audit(audit: "Audit") -> None:
    for run in audit.runs:
        name = f"{run.task_key.partition(':')[2]}, {run.task_type} {run.seq}"
        say_wrapped(name, first=f"{run.result:10} ", tone=_AUDIT_TONES.get(run.result, "neutral"))
        for text in [*(fault.text for fault in run.faults), *filter(None, [run.reason])]:
            say_wrapped(text, first="  - ")
    counts = ", ".join(f"{count:,} {result}" for result, count in Counter(run.result for run in audit.runs).items())
    is_unexplained = audit.result == "failed" and not any(run.faults for run in audit.runs)
    skipped = " A task could not be read." if is_unexplained else ""
    say((f"\nRuns: {counts}." if counts else "There is no run to audit.") + skipped, bold=True)


@click.command("schedule", epilog="Example: okstra schedule billing --output billing.html")
@click.argument("group")
@click.option(
    "--format", "view", type=_SCHEDULE_FORMATS, help="Text unless you say, or --output ends in .html or .mmd."
)
@click.option("--output", type=Path, metavar="FILE", help="Write the chart here, and not to standard output.")
@options.as_json
@options.project_root
def schedule_command(
    group: str, view: str | None, output: Path | None, as_json: bool, project_root: Path | None
) -> None:
    """Order a group's unfinished tasks, as a Gantt chart.

    Tasks follow what their briefs say that they depend on. Effort is the brief's `effort`, else it comes from the
    plan's stages or the agents' estimate, else it is assumed.
    """
    from okstra.insight.schedule import chart_of, schedule
    from okstra.insight.survey import find_group, survey

    chart = _chart_wanted(view, output, as_json)
    project = project_at(project_root)
    surveyed = survey(project, group=group)
    made = schedule(surveyed, find_group(project, group))
    if chart and output:
        write_output(output, chart_of(made, chart))

    def show_chart(made: "Schedule") -> None:
        say(str(output.absolute()) if output else chart_of(made, str(chart)).removesuffix("\n"))

    as_json = as_json or view == "json"
    _print_report(
        made,
        show_chart if chart else _show_schedule,
        surveyed.unreadable,
        as_json=as_json,
        any_read=bool(surveyed.runs),
    )


def _chart_wanted(view: str | None, output: Path | None, as_json: bool) -> str | None:
    by_name = {".html": "html", ".htm": "html", ".mmd": "mermaid"}.get(output.suffix.lower()) if output else None
    chart = view if view in ("mermaid", "html") else None if view else by_name
    if output and not chart:
        raise click.UsageError("--output is for a chart: add --format html or --format mermaid.")
    if as_json and view not in (None, "json") and not output:
        raise click.UsageError(f"--json and --format {view} would both print; give one of them.")
    return chart


def _show_schedule(made: "Schedule") -> None:
    from okstra.insight.schedule import days, headline, legend

    if not made.tasks:
        say(f"No task in {made.group} is unfinished.")
        return
    say_wrapped(headline(made), bold=True)
    say()
    rows = [
        (
            slot.task_id,
            _bar(slot.start_day / made.days, slot.end_day / made.days, slot.critical),
            slot.effort_basis,
            days(slot.effort_days),
            f"{slot.start_day:g}",
        )
        for slot in made.tasks
    ]
    say_table(("Task", "", "Basis", "Effort", "Start"), rows, left=3)
    say()
    say_wrapped(" → ".join(made.critical_path), first="Critical path (#): ", indent=2)
    say_wrapped(legend(made))
    for note in made.notes:
        say_wrapped(note, first="! ", tone="warn")


def _bar(start: float, end: float, critical: bool, width: int = 20) -> str:
    """Draw a task's bar. `start` and `end` are shares of the whole."""
    first = min(round(start * width), width - 1)
    return ("." * first + ("#" if critical else "=") * max(round(end * width) - first, 1)).ljust(width, ".")


def _report_on(
    make: Callable[["TaskScan"], R],
    show: Callable[[R], None],
    *,
    task: str | None,
    group: str | None,
    as_json: bool,
    project_root: Path | None,
) -> R:
    """Make a report of the tasks in scope, and print it."""
    from okstra.insight.survey import survey

    surveyed = survey(project_at(project_root), task, group)
    report = make(surveyed)
    _print_report(report, show, surveyed.unreadable, as_json=as_json, any_read=bool(surveyed.runs))
    return report


def _print_report(
    report: R, show: Callable[[R], None], skipped: Sequence[Unreadable], *, as_json: bool, any_read: bool
) -> None:
    """Print a report, unless only damaged tasks were found: an empty one would read as if all were well."""
    warn_of_skipped(skipped)
    if as_json:
        say_json(_as_json(report) | {"unreadable": [each.as_json() for each in skipped]})
    elif skipped and not any_read:
        say(NONE_READ)
    else:
        show(report)


def _as_json(value: Any) -> Any:
    """Dataclasses as JSON objects, with keys in camel case."""
    if isinstance(value, list):
        return list(map(_as_json, value))
    if isinstance(value, dict):
        return {key: _as_json(part) for key, part in value.items()}
    if hasattr(value, "__dataclass_fields__"):
        return {_camel(name): _as_json(part) for name, part in vars(value).items()}
    return value


def _camel(name: str) -> str:
    return name[0] + name.title().replace("_", "")[1:]
