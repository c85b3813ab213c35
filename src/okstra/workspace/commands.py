"""Running a command in a copy of the code: a reproduction, a set-up, a validation or a proof."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from okstra.model.code import CommandResult
from okstra.model.secrets import without_secrets
from okstra.text import printable
from okstra.workspace.environment import CommandSite, command_environment, site_of
from okstra.workspace.folders import scratch_folder
from okstra.workspace.process import Exit, Limits, run_process
from okstra.workspace.sandbox import Sandbox, can_mount
from okstra.workspace.sandbox_trial import sandbox_problem
from okstra.workspace.threads import in_thread
from okstra.workspace.worktrees.extras import copy_extra

_HEAD_BYTES, _TAIL_BYTES = 12_000, 28_000
_SHELL_COULD_NOT_START = {126: "is not executable", 127: "was not found"}


async def run_command(
    command: str | Sequence[str],
    cwd: Path,
    *,
    seconds: float,
    sandbox: Sandbox | None = None,
    variables: Mapping[str, str] = {},
    output_bytes: int = Limits.output_bytes,
) -> CommandResult:
    """Run a command and return its result. Text goes to the shell; a list is a program and its arguments."""
    site = await in_thread(site_of, cwd, furnish=True)
    return await run_at(site, command, Limits(seconds, output_bytes=output_bytes), sandbox, variables)


async def run_at(
    site: CommandSite,
    command: str | Sequence[str],
    limits: Limits,
    sandbox: Sandbox | None,
    variables: Mapping[str, str] = {},
) -> CommandResult:
    line = _line(command)
    no_sandbox = await in_thread(sandbox_problem) if sandbox else None
    if problem := _unfit(line) or no_sandbox:
        return not_run(command, str(problem))
    argv = ["/bin/sh", "-c", line if isinstance(command, str) else f"exec {line}"]
    with scratch_folder() as scratch:
        argv, env = await in_thread(_launch, argv, site, sandbox, scratch / "tmp")
        env, log = env | dict(variables), scratch / "output"
        ended = await run_process(argv, cwd=site.cwd, env=env, stdin=None, stdout=log, stderr=None, limits=limits)
        output = without_secrets(_relative(_head_and_tail(log), site), {**os.environ, **env}) if log.exists() else ""
    problem = _problem(ended, limits, output if sandbox else "")
    code = None if problem or ended.code is None else _as_the_shell_counts(ended.code)
    return CommandResult(
        command=printable(line), exit_code=code, output=output, problem=problem, duration_ms=ended.duration_ms
    )


def syntax_error(command: str) -> str | None:
    """What the shell says if it cannot read a command. Nothing of the command is run."""
    read = subprocess.run(["/bin/sh", "-n"], input=command, capture_output=True, text=True, errors="replace", env={})
    return read.stderr.strip() if read.returncode else None


def not_run(command: str | Sequence[str], problem: str) -> CommandResult:
    return CommandResult(command=printable(_line(command)), exit_code=None, problem=problem)


def _line(command: str | Sequence[str]) -> str:
    return command if isinstance(command, str) else shlex.join(command)


def _launch(
    argv: list[str], site: CommandSite, sandbox: Sandbox | None, scratch: Path
) -> tuple[list[str], dict[str, str]]:
    """The command line and environment to start.

    Dependencies are copied in where nothing can show them read-only, and for a command that could install more.
    """
    if not sandbox or sandbox.network or not can_mount():
        for place, source in site.lent.items():
            lender = next((top for top in site.originals if source.is_relative_to(top)), site.originals[-1])
            copy_extra(source, place, lender, site.top)
        site = replace(site, lent={})
    env = command_environment(site)
    if not sandbox:
        return argv, env
    scratch.mkdir()
    return sandbox.confine(argv, site, env, scratch)


def _unfit(line: str) -> str | None:
    if not line.strip():
        return "The command is empty."
    return "The command holds a character that no command can." if re.search("[\0\ud800-\udc7f]", line) else None


def _problem(ended: Exit, limits: Limits, sandbox_output: str) -> str | None:
    if ended.ending == "deadline":
        return f"It was stopped at its time limit of {limits.seconds:g} s."
    if ended.ending == "output-cap":
        return f"It was stopped after {limits.output_bytes / 1e6:g} MB of output."
    if ended.ending == "memory-cap":
        return f"It was stopped at its memory limit of {limits.memory_bytes / 1e9:.2g} GB."
    if ended.ending == "process-cap":
        return (
            f"It was stopped for starting too many processes or threads (the limit is {limits.processes:g} processes)."
        )
    if ended.ending != "exited":
        return f"It could not be run: {ended.detail or ended.ending}."
    if ended.code and sandbox_output.startswith(("bwrap: ", "sandbox-exec: ")):
        return "The sandbox could not be set up."
    if ended.code == 128 + signal.SIGXFSZ:
        return "It was stopped for writing too large a file."
    if how := _SHELL_COULD_NOT_START.get(ended.code or 0):
        return f"A program that it needs {how} (exit {ended.code})."
    return None


def _as_the_shell_counts(code: int) -> int:
    return code if code >= 0 else 128 - code


def _head_and_tail(log: Path) -> str:
    size = log.stat().st_size
    with log.open("rb") as file:
        if size <= _HEAD_BYTES + _TAIL_BYTES:
            return _text(file.read())
        head = file.read(_HEAD_BYTES)
        file.seek(-_TAIL_BYTES, os.SEEK_END)
        tail = file.read()
    head, tail = head.rpartition(b"\n")[0] or head, tail.partition(b"\n")[2] or tail
    return f"{_text(head)}\n[… {size - len(head) - len(tail):,} bytes left out …]\n{_text(tail)}"


def _text(output: bytes) -> str:
    return printable(re.sub(r"\r+\n?", "\n", output.decode(errors="replace")))


def _relative(output: str, site: CommandSite) -> str:
    """The output with relative paths, so that it is the same wherever the copy lay and its places can be cited."""
    for folder in dict.fromkeys([site.cwd, site.top, *(site.originals if site.lent else [])]):
        way = os.path.relpath(site.counterpart(folder) or folder, site.cwd)
        for spelling in (folder.as_uri(), str(folder)):
            output = output.replace(f"{spelling}/", "" if way == "." else f"{way}/")
            output = re.sub(re.escape(spelling) + r"(?![\w-])", way, output)
    return output
