"""What the commands that drive a run share: building its request, watching it, and exiting with its result."""

import sys
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from okstra.cli.flag_groups import write_groups
from okstra.cli.output import at_a_terminal, complain, say, say_json
from okstra.model.errors import Refused, explained

if TYPE_CHECKING:
    from okstra.run.request import RunRequest
    from okstra.run.results import RunResult
    from okstra.run.session import Session
    from okstra.run.start import Preview

T = TypeVar("T")


class RunCommand(click.Command):
    """A command that under --json prints one object however it ends, so that no script has to parse a message.

    If it names its `common` flags, its help shows those first and the rest in groups.
    """

    def __init__(self, *args: Any, common: Sequence[str] = (), **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.common = common

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.common:
            write_groups(ctx, formatter, self.common)
        else:
            super().format_options(ctx, formatter)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _object_on_error("--json" in args):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _object_on_error(ctx.params["as_json"]):
            return super().invoke(ctx)


@contextmanager
def _object_on_error(as_json: bool) -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:  # after --help
        raise
    except (Exception, KeyboardInterrupt) as error:
        if as_json:
            from okstra.run.results import refused

            cause = Refused(error.message) if isinstance(error, click.UsageError) else error
            say_json(refused(explained(cause) if isinstance(cause, Exception) else None).summary())
        raise


def given_flags(flags: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, ())}


def options_and_settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """A command's flags, sorted into the two fields that a request has for them."""
    from okstra.model.manifest import RunOptions

    settings = given_flags(flags)
    options = {name: settings.pop(name) for name in RunOptions.model_fields if name in settings}
    return {"flags": settings, "options": RunOptions.model_validate(options)}


def request_from(flags: Mapping[str, Any], **fields: Any) -> "RunRequest":
    from okstra.run.request import RunRequest

    all_stages = flags.get("stage") == "all"
    flags = {**flags, "stage": None} if all_stages else flags
    return RunRequest(all_stages=all_stages, **options_and_settings(flags), **fields)


def run_and_exit(
    work: Callable[["Session"], Coroutine[Any, Any, "RunResult"]], *, as_json: bool, detach: bool = False
) -> NoReturn:
    """Run `work` while showing its progress, then show its result and exit with its code."""
    exit_with_result(run_watched(work, as_json=as_json, detach=detach), as_json=as_json)


def run_watched(work: Callable[["Session"], Coroutine[Any, Any, T]], *, as_json: bool, detach: bool = False) -> T:
    """Run `work` in a session that shows its progress and, at a terminal, can ask the user."""
    from okstra.cli.asking import TerminalUser
    from okstra.cli.watching import watcher_for
    from okstra.run.session import Session, until_stopped

    with watcher_for(as_json) as watcher:
        user = TerminalUser(watcher.pause) if at_a_terminal() and not (as_json or detach) else None
        return until_stopped(work(Session(watcher=watcher, user=user, detach=detach)))


def exit_with_result(result: "RunResult", *, as_json: bool) -> NoReturn:
    from okstra.cli.result_screen import failure_lines, show_result

    if as_json:
        for line in failure_lines(result):
            say(line, err=True)
        say_json(result.summary())
    else:
        show_result(result)
    if result.error:
        complain(result.error.problem, result.error.fix)
    sys.exit(result.exit_code)


def show_preview(preview: "Preview", *, as_json: bool) -> None:
    if as_json:
        roster = [worker.model_dump(mode="json") for worker in preview.roster.everyone]
        nothing = dict.fromkeys(("record", "html", "next"))
        plan = {
            "taskType": preview.task_type,
            "roster": roster,
            "maxCalls": preview.most_calls,
            "prompt": preview.prompt,
        }
        say_json({"outcome": "dry-run", "taskKey": preview.task_key, **nothing, **plan})
        return
    say("\n".join(preview.lines))
    if preview.prompt:
        say("\nThe first prompt; later ones are made from the answers to it:\n", bold=True)
        say(preview.prompt)
    say("This was a dry run: nothing was called, and nothing was created.")
