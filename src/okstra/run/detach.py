"""Leaving a run to a background process, and stopping one."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from okstra.model.errors import Failed, Refused
from okstra.model.words import RunOutcome
from okstra.run.machines import recall
from okstra.run.results import RunResult
from okstra.run.status import next_step
from okstra.store.catalog import hand_over_lock, short_name
from okstra.store.files import make_folder
from okstra.store.layout import RunFiles, TaskFiles
from okstra.store.locks import ask_to_stop, drivers, holder, locked, wait_until

_SECONDS_TO_END_IN_ORDER = 4
_SECONDS_FOR_A_BATCH = 20


async def detach(files: RunFiles, stage: int | None, *flags: str) -> RunResult:
    """Have a background process resume a frozen run, and return once it holds the lock."""
    task, log = files.task, files.file("logs", "console", ".log")
    argv = ["resume", task.key, "--project-root", str(task.project.root), *flags]
    argv += [] if stage is None else ["--stage", str(stage)]
    with locked(hand_over_lock(task, stage), Refused(f"{short_name(task)} is already running.")):
        exit_code = await in_the_background(argv, task.lock(stage), log)
    if exit_code in (1, 2):
        raise Failed("The background run ended at once.", f"Its output is in {log}.")
    step = next_step(short_name(task), RunOutcome.RUNNING)
    return RunResult(
        outcome=RunOutcome.RUNNING,
        exit_code=0,
        task_key=task.key,
        task_type=files.task_type,
        next=step.command,
        next_reason=f"Its output goes to {log}.",
    )


async def in_the_background(argv: Sequence[str], lock: Path, log: Path) -> int | None:
    """Start a command that outlives this process, and wait until it holds `lock`. Returns its exit code if it ended."""
    make_folder(log.parent)
    with log.open("ab") as console:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "okstra", *argv],
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=console,
            start_new_session=True,
        )
    while holder(lock) != child.pid and child.poll() is None:
        await asyncio.sleep(0.02)
    return child.poll()


def cancel(task: TaskFiles) -> None:
    """Stop whoever drives the task, and then any call on another machine that a dead driver has left running."""
    was_driven = bool(drivers(task))
    _stop_drivers(task)
    if not recall(task) and not was_driven:
        raise Refused(
            f"{short_name(task)} is not running.", f"`okstra status {short_name(task)}` shows where it stands."
        )


def _stop_drivers(task: TaskFiles) -> None:
    """Stop the processes that hold the task's locks, by force if need be. A batch goes on with its other tasks."""
    batches = {pid for pid in drivers(task) if ask_to_stop(task, pid)}
    for stop_signal in (signal.SIGTERM, signal.SIGKILL):
        for pid in drivers(task) - batches:
            with suppress(ProcessLookupError):
                os.kill(pid, stop_signal)
        wait_until(lambda: not drivers(task), _SECONDS_FOR_A_BATCH if batches else _SECONDS_TO_END_IN_ORDER)
    if stuck := drivers(task) & batches:
        raise Failed("The batch that drives it does not respond.", f"To stop the whole batch: kill {min(stuck)}")
