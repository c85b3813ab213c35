"""The commands that start, continue and stop runs, and that look after their briefs and workers."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from okstra.cli import options
from okstra.cli.output import at_a_terminal, say, say_json, say_wrapped
from okstra.cli.running import RunCommand, given_flags, request_from, run_and_exit, show_preview
from okstra.store.catalog import find_task, short_name
from okstra.store.project import find_root, project_at
from okstra.text import counted, duration


@click.command(
    "run",
    cls=RunCommand,
    common=("--repro", "--issue", "--path", "--workers", "--max-cost", "--quick", "--dry-run"),
    context_settings={"allow_extra_args": True},
    epilog='Example: okstra run "checkout fails when the cart holds a gift card"',
)
@click.argument("brief", required=False)
@click.option("--issue", metavar="N", help="Take the brief from this issue: its number, or its web address.")
@click.option(
    "--task-type", metavar="PHASE", help="The phase; by default the task's next, or what the brief calls for."
)
@click.option("--task-group", metavar="GROUP", help="The task's group.")
@click.option("--task-id", metavar="ID", help="The task's id; by default made from the brief.")
@click.option("--task-key", metavar="KEY", help="The task, as PROJECT:GROUP:ID or a unique id.")
@options.run_options
@options.settings
@options.building
@options.approving
@click.option(
    "--clarification-response", "responses", multiple=True, type=Path, help="Take in this file of answers first."
)
@click.option(
    "--resume-clarification", is_flag=True, help="Take in all answers under the task's user-responses/ first."
)
@options.dry_run
@options.detach
@options.yes
@options.as_json
@options.project_root
def run_command(
    brief: str | None, dry_run: bool, detach: bool, as_json: bool, project_root: Path | None, **flags: Any
) -> None:
    """Cross-check a failure, a question or a brief.

    BRIEF is a sentence, a file, or - for standard input. Several agents work on it independently, their citations are
    checked, they vote on each other's findings, and what survives goes into a report.
    """
    from okstra.run.briefs import issue_brief, read_brief
    from okstra.run.start import preview, start

    if more := click.get_current_context().args:
        raise click.UsageError(f'BRIEF is one argument. Put a sentence in quotes: "{brief} {" ".join(more)}"')
    source = None if brief is None else read_brief(brief)
    if (issue := flags.pop("issue")) is not None:
        if source:
            raise click.UsageError("Give either BRIEF or --issue. To add words of your own, use --directive.")
        source = issue_brief(find_root(project_root), issue)
    own = ("task_type", "task_group", "task_id", "task_key", "responses", "resume_clarification", "yes")
    fields = {name: flags.pop(name) for name in own}
    request = request_from(flags, root=project_root, brief=source, **fields)
    if source is None and not (request.task_key or request.task_id) and at_a_terminal():
        from okstra.cli.asking import complete_request

        request = complete_request(request)
    if dry_run:
        show_preview(preview(request), as_json=as_json)
    elif request.all_stages:
        from okstra.cli.result_screen import show_result
        from okstra.delivery.stages import run_all_stages

        between = None if as_json else show_result
        run_and_exit(lambda session: run_all_stages(request, session, between), as_json=as_json, detach=detach)
    else:
        run_and_exit(lambda session: start(request, session), as_json=as_json, detach=detach)


@click.command(
    "next",
    cls=RunCommand,
    common=("--until", "--stage", "--directive", "--max-cost"),
    epilog="Example: okstra next dev-7311 --until implementation-planning",
)
@options.task
@click.option("--until", metavar="PHASE", help="Go on to this phase, stopping at every question and approval.")
@options.run_options
@options.settings
@options.building
@options.detach
@options.yes
@options.as_json
@options.project_root
def next_command(
    task: str | None, until: str | None, detach: bool, yes: bool, as_json: bool, project_root: Path | None, **flags: Any
) -> None:
    """Run a task's next phase.

    If its last run is unfinished, that run is continued first, with the settings that it began with. Without TASK it
    goes on with whatever was last run; after a review, that means making its fix. It never writes your files.
    """
    from okstra.cli.result_screen import show_result
    from okstra.tasks.advance import advance

    request = request_from(flags, root=project_root, task_key=task, yes=yes)
    between = None if as_json else show_result
    run_and_exit(
        lambda session: advance(request, session, until=until, between=between), as_json=as_json, detach=detach
    )


def _parse_replacements(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    pairs = {worker: spec for worker, _, spec in (value.partition("=") for value in values)}
    if not all(pairs) or not all(pairs.values()):
        raise click.BadParameter("write it as WORKER=PROVIDER[:MODEL], such as codex=gemini.")
    return pairs


@click.command("resume", cls=RunCommand, epilog="Example: okstra resume --wait")
@options.task
@click.option("--wait", is_flag=True, help="Sleep until a usage limit resets.")
@click.option("--without", multiple=True, metavar="WORKER", help="Go on without this worker.")
@click.option(
    "--replace", multiple=True, metavar="WORKER=PROVIDER[:MODEL]", callback=_parse_replacements, help="Swap a worker."
)
@click.option("--stage", type=int, metavar="N", help="Resume this stage's run.")
@options.caps
@options.detach
@options.as_json
@options.project_root
def resume_command(detach: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Go on with an unfinished run, paying for nothing twice.

    It keeps the settings and the code that the run began with. Completed calls are reused; failed ones are tried again.
    One that a safety filter refused is not: give --replace or --without.
    """
    from okstra.run.resume import ResumeRequest, resume

    fields = {name: flags.pop(name) for name in ("task", "wait", "without", "replace", "stage")}
    request = ResumeRequest(root=project_root, flags=given_flags(flags), **fields)
    run_and_exit(lambda session: resume(request, session), as_json=as_json, detach=detach)


@click.command("cancel", epilog="Example: okstra cancel dev-7311")
@options.task
@options.project_root
def cancel_command(task: str | None, project_root: Path | None) -> None:
    """Stop a run; it can be resumed."""
    from okstra.run.detach import cancel

    found = find_task(project_at(project_root), task, or_review=True)
    cancel(found)
    say(f"Stopped {found.key}. To go on: okstra resume {short_name(found)}")


@click.command(
    "batch",
    cls=RunCommand,
    common=("--jobs", "--max-cost", "--workers", "--wait"),
    epilog="Example: okstra batch briefs/ --jobs 8 --max-cost 50",
)
@click.argument("briefs", nargs=-1, required=True, type=Path)
@click.option("--task-type", metavar="PHASE", help="The phase; by default what each brief calls for.")
@click.option("--task-group", metavar="GROUP", help="The tasks' group.")
@click.option("--wait", is_flag=True, help="Sleep until a usage limit resets, then go on.")
@options.run_options
@options.settings
@options.yes
@options.as_json
@options.project_root
def batch_command(briefs: tuple[Path, ...], wait: bool, as_json: bool, project_root: Path | None, **flags: Any) -> None:
    """Run many briefs under one --jobs and one cap.

    BRIEFS are files, or folders of .md and .txt files. --jobs, --max-calls and --max-cost hold for all of them
    together. Run it again to go on: what is done is skipped, and what is not is resumed with the roster and the code
    that it began with. Only a brief that was edited starts afresh.
    """
    from okstra.cli.batch_screen import following, show_json, show_summary
    from okstra.run.batch import Batch, find_briefs
    from okstra.run.session import Session, until_stopped

    fields = {name: flags.pop(name) for name in ("task_type", "task_group", "yes")}
    request, found = request_from(flags, root=project_root, **fields), find_briefs(briefs)
    with following(len(found), as_json) as screen:
        result = until_stopped(Batch(found, request, Session(watcher=screen)).run(screen.ended, wait=wait))
    (show_json if as_json else show_summary)(result)
    sys.exit(result.exit_code)


@click.group("brief", epilog="Example: okstra brief check issue.md")
def brief_command() -> None:
    """Start a brief, or see how one is read."""


@brief_command.command("new", epilog='Example: okstra brief new "Add discount codes"')
@click.argument("title", required=False)
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Where; by default under .okstra/briefs/.")
@options.project_root
def new(title: str | None, output: Path | None, project_root: Path | None) -> None:
    """Write an empty brief with the sections that okstra knows."""
    from okstra.run.drafting import new_brief

    path = new_brief(project_at(project_root), title, output)
    shown = shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
    say(f"Wrote {shown}\nFill it in, then: okstra run {shown}")


@brief_command.command("check", epilog="Example: okstra brief check issue.md --json")
@click.argument("brief")
@options.as_json
def check(brief: str, as_json: bool) -> None:
    """Show how a brief is read; no model is called.

    BRIEF is a file, a line of text, or - for standard input.
    """
    from okstra.run.drafting import check_brief
    from okstra.run.routing import BY_A_CALL

    reading = check_brief(brief)
    if as_json:
        say_json(reading.as_json())
        return
    read = reading.brief
    rows = [
        ("Title", read.title),
        ("Task", ":".join(filter(None, [read.task_group, reading.task_id]))),
        ("Starts in", reading.task_type or f"Not decided: {BY_A_CALL}."),
        ("Tickets", ", ".join(read.tickets)),
        *((item.id, item.text) for item in read.items),
        *(("State", value) for value in read.expected_state),
        *(("Related", f"{each.relation} {each.task}") for each in read.related),
        *(("Confirmed", text) for text in read.confirmations),
        *(("Hypothesis", each.text) for each in read.hypotheses),
        ("Scope", ", ".join([*read.scope, *["confirmed"] * reading.scope_confirmed])),
        ("Lenses", ", ".join(read.lenses)),
        ("Candidates", f"at most {read.max_candidates}" if read.max_candidates else ""),
    ]
    for label, value in rows:
        if value:
            say_wrapped(value, first=f"{label:12}")
    for warning in read.warnings:
        say_wrapped(warning, first="! ", tone="warn")


@click.command("worker", epilog="Example: okstra worker --providers claude --code-remote git@example.com:shop.git")
@click.option("--providers", required=True, metavar="LIST", help="The agents to serve, such as claude,codex.")
@click.option(
    "--code-remote", "remotes", multiple=True, metavar="URL", help="A git remote that leads push to; may be repeated."
)
@click.option("--jobs", type=int, metavar="N", help="How many calls of each provider run at once; by default 4.")
def worker_command(providers: str, remotes: tuple[str, ...], **flags: Any) -> None:
    """Serve other machines' calls with the sign-ins here.

    It takes the read-only calls of runs started with --runner temporal, until it is stopped. The server is the one in
    Temporal's own client settings, such as TEMPORAL_ADDRESS. Whoever can start a workflow there can spend these
    sign-ins.
    """
    from okstra.cli.watching import Watcher
    from okstra.run.machines import work
    from okstra.run.session import until_stopped

    with suppress(KeyboardInterrupt):  # being stopped is how it ends
        until_stopped(work(providers.replace(",", " ").split(), remotes, given_flags(flags), Watcher()))


@click.command("worker-liveness", epilog="Example: okstra worker-liveness dev-7311")
@options.task
@options.as_json
@options.project_root
def worker_liveness_command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Show whether each worker of a run is alive and well.

    Exits 1 if a call has stalled, timed out or failed, or if its run stopped under it.
    """
    from okstra.tasks.liveness import worker_health

    found = find_task(project_at(project_root), task, or_review=True)
    calls = worker_health(found)
    healthy = all(call.healthy for call in calls)
    if as_json:
        say_json({"taskKey": found.key, "healthy": healthy, "workers": [call.model_dump() for call in calls]})
    else:
        say(found.key if calls else f"{found.key} has made no call.")
        width = max((len(call.worker) + len(call.step) for call in calls), default=0) + 1
        for call in calls:
            times = ((call.elapsed_seconds, "{}"), (call.silent_seconds, "silent for {}"))
            timing = ", ".join(words.format(duration(seconds * 1000)) for seconds, words in times if seconds)
            name = f"{call.worker} {call.step}"
            say(f"  {name:{width}}  {call.state:11}  {timing}".rstrip(), tone="neutral" if call.healthy else "bad")
            if call.activity:
                say_wrapped(call.activity, first="      ")
    click.get_current_context().exit(0 if healthy else 1)


@click.group("team", epilog="Example: okstra team teardown")
def team_command() -> None:
    """Close the panes that a run left open."""


@team_command.command("teardown", epilog="Example: okstra team teardown dev-7311")
@options.task
@options.project_root
def teardown(task: str | None, project_root: Path | None) -> None:
    """Close the panes that a task's runs opened.

    No other pane is touched, and a run that is under way goes on.
    """
    from okstra.run.panes import close_panes

    found = find_task(project_at(project_root), task, or_review=True)
    closed = close_panes(found)
    say(f"Closed {counted(closed, 'pane')}." if closed else f"No pane of {found.id} is open.")
