"""Loading what a run will need while it waits for something else. Leaving any of it out would only cost time."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from okstra.agents.schema import strict_schema
from okstra.lead.briefing import load_templates
from okstra.lead.run import Run
from okstra.model.answers import Analysis, Ballot, Grouping
from okstra.model.errors import OkstraError
from okstra.model.phase import Profile
from okstra.model.record import Record
from okstra.workspace.worktrees import Worktree

_SECONDS_UNTIL_AGENTS_WORK = 2


@contextmanager
def loading_the_first_step(profile: Profile, checking_out: AbstractContextManager[Worktree]) -> Iterator[Worktree]:
    """While git makes the worktree."""
    with ExitStack() as stack:
        with ThreadPoolExecutor(1) as beside:
            worktree = beside.submit(stack.enter_context, checking_out)
            load_templates(profile, "analyse", "task", "answers")
            strict_schema(Analysis)
        yield worktree.result()


@contextmanager
def loading_later_steps(run: Run) -> Iterator[None]:
    """While the first agents work."""
    timer = asyncio.get_running_loop().call_later(_SECONDS_UNTIL_AGENTS_WORK, _load_later_steps, run)
    try:
        yield
    finally:
        timer.cancel()


def _load_later_steps(run: Run) -> None:
    from okstra.report.html.code import load_likeliest_lexer

    load_templates(run.profile, "claim", "group", "vote", "write")
    strict_schema(Grouping)
    strict_schema(Ballot)
    Record.model_rebuild()
    with suppress(OkstraError):  # the step that needs the code will report it
        run.worktree.settle()
        load_likeliest_lexer(run.code.paths())
