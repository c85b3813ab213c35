import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from okstra.cli import options
from okstra.cli.output import say, say_json
from okstra.cli.running import at_a_terminal

if TYPE_CHECKING:
    from okstra.store.layout import TaskFiles

_DISPOSITIONS = click.Choice(["select", "answer", "accept-risk", "request-revision", "reject"])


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
def command(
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
    from okstra.store.catalog import find_task, tasks_named
    from okstra.store.project import project_at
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


def _ask_each(task: "TaskFiles") -> None:
    from okstra.cli.asking import TerminalUser
    from okstra.model.questions import Channel
    from okstra.run.answers import answer, open_questions

    for question in open_questions(task):
        if reply := TerminalUser().ask(question):
            answer(task, [reply], Channel.TERMINAL)


def _show_what_is_left(task: "TaskFiles", as_json: bool) -> None:
    from okstra.cli.asking import show_question
    from okstra.run.answers import open_questions
    from okstra.run.status import next_step_of
    from okstra.store.catalog import listing_of, short_name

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
