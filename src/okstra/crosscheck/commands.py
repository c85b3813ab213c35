"""Running commands that a model wrote: in the sandbox, or without one only by the user's consent."""

import asyncio
from collections.abc import Mapping

from okstra.agents.redaction import Redactor
from okstra.crosscheck.context import Run
from okstra.model.code import CommandResult
from okstra.model.errors import Refused
from okstra.model.events import Notice
from okstra.model.roster import Worker
from okstra.model.settings import Settings
from okstra.text import one_line
from okstra.workspace.commands import run_command
from okstra.workspace.sandbox import Sandbox
from okstra.workspace.sandbox_trial import sandbox_problem
from okstra.workspace.worktrees import Worktree

_CONSENT = "If you accept that, add --no-sandbox, or: okstra config set sandbox false"


def require_consent(settings: Settings, executor: Worker | None = None) -> None:
    """Refuse a run that would go without a sandbox, unless the user has allowed that."""
    if not settings.sandbox:
        return
    if lack := sandbox_problem():
        without = f"Without it, what a model wrote would run with all your rights. {_CONSENT}"
        raise Refused(lack.problem, f"{lack.fix} {without}")
    if executor and not executor.confined:
        raise Refused(f"Okstra cannot keep the executor, {executor.provider}, inside its worktree.", _CONSENT)


def goes_unconfined(settings: Settings) -> bool:
    """Whether commands will run without a sandbox. Consent does not switch off a sandbox that works."""
    return not settings.sandbox and sandbox_problem() is not None


def sandbox_for(settings: Settings, *, network: bool = False) -> Sandbox | None:
    return None if goes_unconfined(settings) else Sandbox(network=network or settings.allow_network)


async def run_planned(
    run: Run, command: str, worktree: Worktree, where: str, *, replica: Mapping[str, str] = {}
) -> CommandResult:
    """Run one of a plan's commands. With a `replica`, it gets those variables and the network."""
    seconds = run.settings.command_timeout
    sandbox = await asyncio.to_thread(sandbox_for, run.settings, network=bool(replica))
    run.progress(Notice(text=f"Running {where}: {command}"))
    result = await run_command(command, worktree.path, seconds=seconds, sandbox=sandbox, variables=replica)
    if not result.passed:
        run.progress(failure(result, run.settings))
    return result


def failure(result: CommandResult, settings: Settings) -> Notice:
    """A notice of why a command failed.

    The last line is often enough to tell a missing dependency from a failing test.
    """
    last_line = Redactor(settings)(result.output).strip().rpartition("\n")[2]
    how = result.problem or last_line or f"it exited with {result.exit_code}."
    return Notice(text=f"  It did not pass: {one_line(how, 200)}")
