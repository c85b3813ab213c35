"""The commands that list and show tasks, and take the user's answers. The listings load no pydantic."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from okstra.cli import options
from okstra.cli.output import (
    NONE_READ,
    at_a_terminal,
    can_redraw,
    columns,
    say,
    say_json,
    say_next,
    say_wrapped,
    warn_of_skipped,
)
from okstra.model.words import WorkStatus
from okstra.run.status import next_step_of, state_of, summaries_of, summary_of
from okstra.store.catalog import Catalog, Listing, find_task, listing_of, read_catalog, short_name, tasks_named
from okstra.store.files import read_text
from okstra.store.layout import TaskFiles
from okstra.store.project import project_at
from okstra.text import clock, one_line, slug

_MOST_OTHERS = 5
_DISPOSITIONS = click.Choice(["select", "answer", "accept-risk", "request-revision", "reject"])


@click.command("status", epilog="Example: okstra status dev-7311")
@options.task
@options.as_json
@options.project_root
def status_command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Show where a task stands, and the next command.

    With no TASK it shows the task last run, and the few before it.
    """

    project = project_at(project_root)
    catalog = Catalog([listing_of(find_task(project, task))], []) if task else read_catalog(project)
    warn_of_skipped(catalog.unreadable)
    if as_json:
        say_json(summary_of(catalog.tasks[0]) if catalog.tasks else {"taskKey": None, "next": None})
        return
    if not catalog.tasks:
        say(NONE_READ if catalog.unreadable else 'No task yet. Start one with: okstra run "what goes wrong"')
        return
    latest, *others = catalog.tasks
    _show_status(latest)
    if others:
        say("\nBefore it (`okstra task-list` shows every task):" if others[_MOST_OTHERS:] else "\nBefore it:")
        _show_rows(others[:_MOST_OTHERS])


@click.command("task-list", epilog="Example: okstra task-list --task-group billing")
@click.option("--task-group", "group", metavar="GROUP", help="Only this group.")
@click.option("--status", type=click.Choice([str(status) for status in WorkStatus]), help="Only this work status.")
@options.as_json
@options.project_root
def task_list_command(group: str | None, status: str | None, as_json: bool, project_root: Path | None) -> None:
    """List the tasks, the one last run first."""

    catalog = read_catalog(project_at(project_root))
    wanted = slug(group) if group else None
    tasks = [each for each in catalog.tasks if not each.task.is_review]
    listed = [each for each in tasks if wanted in (None, each.task.group) and status in (None, each.work_status)]
    warn_of_skipped(catalog.unreadable)
    if as_json:
        unreadable = [each.as_json() for each in catalog.unreadable]
        say_json({"tasks": summaries_of(listed, catalog), "unreadable": unreadable})
    elif listed:
        _show_rows(listed)
    else:
        say(NONE_READ if catalog.unreadable and not tasks else "No tasks.")


@click.command("task-show", epilog="Example: okstra task-show dev-7311")
@options.task
@options.as_json
@options.project_root
def task_show_command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Recap a task's runs and your decisions."""
    from okstra.tasks.history import recap

    found = find_task(project_at(project_root), task)
    listing, history = listing_of(found), recap(found)
    if as_json:
        say_json(history.model_dump(mode="json") | summary_of(listing))
        return
    _show_status(listing)
    if history.runs:
        say("\nRuns", bold=True)
    for run in history.runs:
        stage = f", stage {run.stage}" if run.stage else ""
        say(f"  {clock(run.started_at)}  {run.task_type} {run.seq}{stage}: {run.result}")
        if run.headline:
            say_wrapped(one_line(run.headline, 300), first=" " * 24)
    if history.decisions:
        say("\nYour decisions", bold=True)
    for decision in history.decisions:
        say_wrapped(one_line(decision.text, 500), first=f"  {clock(decision.at)}  ")


def _show_status(listing: Listing) -> None:
    say(listing.task.key + ("" if listing.task.is_review else f"  ({listing.work_status})"), bold=True)
    say_wrapped(one_line(listing.title, 200))
    say()
    state = state_of(listing)
    say(f"State   {state.words}", tone=state.tone)
    if latest := listing.latest:
        say(f"Run     {latest.task_type} {latest.seq}: {latest.result}")
        # Why a run stopped is shown whole, since it may hold the paths of a hand-off.
        for line in [one_line(latest.headline, 400)] if latest.published else latest.headline.splitlines():
            say_wrapped(line.strip(), first=" " * 8)
        if latest.failed_calls:
            say(f"        {latest.failed_calls} of its calls failed; the report says which.", tone="warn")
        if latest.published:
            say(f"Report  {listing.task.run(latest.task_type, latest.seq).report('.html')}")
    command, reason = next_step_of(listing)
    if command.startswith("okstra status "):  # which is what the user is reading
        say_wrapped(reason, first="Next    ")
    else:
        say_next(command, reason)


def _show_rows(listings: Sequence[Listing]) -> None:
    names = [f"{listing.task.group}:{listing.task.id}" for listing in listings]
    width = max(map(len, names))
    states = [_state(listing) for listing in listings]
    too_wide = can_redraw() and width + 2 + max(map(len, states)) > columns()
    row = "{}\n  {}" if too_wide else f"{{:{width}}}  {{}}"
    say("\n".join(map(row.format, names, states)))


def _state(listing: Listing) -> str:
    latest = listing.latest
    status = "" if listing.task.is_review else listing.work_status
    return f"{status:11}  {f'{latest.task_type}: ' if latest else ''}{state_of(listing).words}"


@click.command("resolve-task-key", epilog="Example: okstra resolve-task-key dev-7311")
@options.task
@options.as_json
@options.project_root
def resolve_task_key_command(task: str | None, as_json: bool, project_root: Path | None) -> None:
    """Print the full key of the task that a name means."""

    found = find_task(project_at(project_root), task)
    if as_json:
        say_json({"taskKey": found.key, "taskGroup": found.group, "taskId": found.id, "folder": str(found.folder)})
    else:
        say(found.key)


@click.command("set-work-status", epilog='Example: okstra set-work-status dev-7311 done --note "Fixed by hand"')
@click.argument("task")
@click.argument("status", type=click.Choice([str(status) for status in WorkStatus], case_sensitive=False))
@click.option("--note", metavar="TEXT", help="What was done; other tasks of the group get to see it.")
@click.option("--note-file", type=Path, help="The note, from a file.")
@click.option("--brief", type=Path, help="Register this brief as TASK, without a run.")
@options.project_root
def set_work_status_command(
    task: str, status: str, note: str | None, note_file: Path | None, brief: Path | None, project_root: Path | None
) -> None:
    """Keep your own status of a task.

    TASK may also be a brief's file, which is then registered without a run.
    """
    from okstra.tasks.history import set_work_status

    if note and note_file:
        raise click.UsageError("Give --note or --note-file, not both.")
    words = read_text(note_file, "the note") if note_file else note or ""
    say(f"{set_work_status(project_at(project_root), task, WorkStatus(status), words, brief).key} is {status}.")


@click.command("answer", epilog='Example: okstra answer dev-7311 C-001 "Round half up"')
@options.task
@click.argument("question", required=False)
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option("--option", metavar="ID", help="Pick this option; TEXT is then your remark on it.")
@click.option("--disposition", type=_DISPOSITIONS, help="What the answer means, where no option says so.")
@click.option("--file", type=Path, help="Take the answers from a file that the report exported.")
@click.option("--relayed", is_flag=True, help="An agent passes this on: it cannot approve, push or accept a risk.")
@options.as_json
@options.project_root
def answer_command(
    task: str | None,
    question: str | None,
    words: tuple[str, ...],
    option: str | None,
    disposition: str | None,
    file: Path | None,
    relayed: bool,
    as_json: bool,
    project_root: Path | None,
) -> None:
    """Answer a task's open questions.

    With only a task, it asks them one by one at a terminal, and lists them anywhere else. TEXT is an option's number,
    id or label, or your own words. With no TASK, it is the task last run.
    """
    from okstra.model.questions import Channel, UserReply
    from okstra.run.answers import answer, read_response
    from okstra.tasks.responses import take_response

    if task and re.fullmatch(r"[Cc]-\d+", task) and not tasks_named(project_at(project_root), task):
        task, question, words = None, task, (question, *words) if question else ()
    if (file and question) or (not question and (option or disposition)):
        raise click.UsageError("Give either a question's id with its answer, or --file.")
    response = read_response(file) if file else None
    found = find_task(project_at(project_root), task or (response.task_key if response else None))
    if response:
        take_response(found, response, Channel.RELAYED if relayed else Channel.FILE)
        if response.approval:
            say("The plan is approved.", err=as_json)
    elif question:
        reply = {"id": question, "text": " ".join(words), "option": option, "disposition": disposition}
        answer(found, [UserReply.model_validate(reply)], Channel.RELAYED if relayed else Channel.COMMAND)
    elif at_a_terminal() and not (as_json or relayed):
        _ask_each(found)
    _show_what_is_left(found, as_json)


def _ask_each(task: TaskFiles) -> None:
    from okstra.cli.asking import TerminalUser
    from okstra.model.questions import Channel
    from okstra.run.answers import answer, open_questions

    for question in open_questions(task):
        if reply := TerminalUser().ask(question):
            answer(task, [reply], Channel.TERMINAL)


def _show_what_is_left(task: TaskFiles, as_json: bool) -> None:
    from okstra.cli.asking import show_question
    from okstra.run.answers import open_questions

    left, listing = open_questions(task), listing_of(task)
    command = next_step_of(listing).command
    if as_json:
        say_json({"taskKey": task.key, "questions": [each.model_dump(mode="json") for each in left], "next": command})
        return
    say("Still open:" if left else "No question is open.")
    for question in left:
        show_question(question)
    how = f'okstra answer {short_name(task)} {listing.open_questions[0]} "…"' if listing.open_questions else command
    say(f"\nNext    {how}", bold=True)
