"""Trying that a plan's commands start, in the sandbox and on a copy of the code as it is before any stage."""

import re
from collections.abc import Collection
from typing import NamedTuple

from okstra.agents.dispatcher import together
from okstra.agents.redaction import Redactor
from okstra.crosscheck.context import Run
from okstra.model.code import CommandResult
from okstra.planning.inputs import PlanInputs
from okstra.planning.plan import PlanBody
from okstra.planning.records import PlanItem
from okstra.planning.rules.gate import decides_work
from okstra.planning.rules.items import extract_items
from okstra.planning.rules.shell import programs_of
from okstra.text import one_line
from okstra.workspace.checks import run_check
from okstra.workspace.commands import syntax_error
from okstra.workspace.threads import in_thread

_SECONDS = 5  # what still runs by then has started
# A command may well fail before its stage. This exits with 1 only if the shell could not find or start a program.
_TRIAL = """
for program do command -v "$program" > /dev/null || { echo "$program: not found"; exit 1; }; done
sh -c "$0"
case $? in 126|127) exit 1;; esac
"""
_NO_MODULE = re.compile(r"\S*python[\d.]*: No module named ([\w.]+)")  # of `python -m`, and not of an import


class Misfire(NamedTuple):
    """A command that does not start."""

    item: PlanItem
    command: str
    said: str


async def misfires(run: Run, given: PlanInputs, plan: PlanBody) -> list[Misfire]:
    """The commands of the unfinished stages that do not start, unless they only lack a file that the plan writes."""
    if not (given.tries_commands and run.inputs.check_tools):  # unapproved commands only ever run in a sandbox
        return []
    finished, planned = given.finished_in(plan), {file.path for stage in plan.stages for file in stage.files}
    tried = [(item, line) for item in extract_items(plan) if decides_work(item, finished) and (line := _command(item))]
    results = await together(*(_try(run, line) for _, line in tried))
    reasons = (_why_not(result, planned) for result in results)
    return [Misfire(item, line, said) for (item, line), said in zip(tried, reasons, strict=True) if said]


def _command(item: PlanItem) -> str:
    if "interpreter" in item.content and not item.content["needs"]:
        return f"{item.content['interpreter']} /dev/null"
    return str(item.content.get("command", ""))


async def _try(run: Run, command: str) -> CommandResult:
    async def attempt() -> CommandResult:
        if fault := await in_thread(syntax_error, command):
            return CommandResult(command=command, exit_code=1, output=fault)
        argv = ["/bin/sh", "-c", _TRIAL, command, *programs_of(command)]
        result = await run_check(argv, run.worktree, commit=run.commit, files={}, seconds=_SECONDS)
        return CommandResult(command=command, exit_code=result.exit_code, output=Redactor(run.settings)(result.output))

    return await run.agents.once(["plan-command", run.commit, command], CommandResult, attempt)


def _why_not(result: CommandResult, planned: Collection[str]) -> str | None:
    last_line = result.output.strip().rpartition("\n")[2]
    if module := _NO_MODULE.match(last_line):
        place = "/" + module[1].replace(".", "/")
        is_planned = any(f"{place}/" in f"/{path.removesuffix('.py')}/" for path in planned)
        return None if is_planned else f"No module named {module[1]}"
    if result.exit_code != 1 or any(path.rpartition("/")[2] in re.split(r"[\s:/]", last_line) for path in planned):
        return None
    return one_line(last_line, 200) or "A program that it needs was not found."
