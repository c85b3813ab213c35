"""The one way to start a long-lived child. No descendant outlives it, a cancellation, or okstra itself."""

import asyncio
import atexit
import fcntl
import math
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, cast

from okstra.store.files import cannot_write, make_folder
from okstra.workspace.lines import LineFollower
from okstra.workspace.watchdog import wire

Ending = Literal[
    "exited",
    "not-started",
    "deadline",
    "stalled",
    "output-cap",
    "memory-cap",
    "process-cap",
    "stopped",
    "watchdog-failed",
]

_POLL_SECONDS = 0.2
_START_WATCHDOG = "import sys; sys.path.append(sys.argv[1]); from okstra.workspace.watchdog.serve import serve; serve()"


@dataclass(frozen=True)
class Limits:
    """How long a process may run or be silent, and how much it may print and use."""

    seconds: float
    stall_seconds: float | None = None
    output_bytes: int = 256_000_000
    extend: bool = False
    """Move the deadline once, by a sixth, if output is still flowing."""
    memory_bytes: float = math.inf
    processes: float = math.inf
    """Like the memory, counted over all its descendants."""


@dataclass(frozen=True)
class Exit:
    """How a process ended."""

    code: int | None
    """None unless it exited by itself. Negative when a signal ended it."""
    ending: Ending
    duration_ms: int
    detail: str = ""
    skipped_lines: int = 0
    """Lines that were too long for `on_lines`. They are in the file."""


class StopProcess(Exception):
    """Raised by `on_lines` to end the process now. The remaining lines are not read."""


async def run_process(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    stdin: Path | None,
    stdout: Path,
    stderr: Path | None,
    limits: Limits,
    on_lines: Callable[[str], None] | None = None,
    on_error_lines: Callable[[str], None] | None = None,
    secrets: Collection[str] | None = None,
    receipt: Path | None = None,
) -> Exit:
    """Run a program to its end. Without `stderr`, both streams go to `stdout`.

    With `secrets`, even none, the files get neither those nor a key of a known form.
    `on_lines` gets whole lines as they come, several at once: a flood must not cost a call for each.
    How it ended is written to `receipt` even if okstra dies first, for `recover_process` to find.
    """
    outputs = [stdout, stderr] if stderr else [stdout]
    _clear_outputs(outputs)
    order = {
        "argv": [os.fsencode(word) for word in argv],
        "cwd": bytes(cwd.absolute()),
        "env": {os.fsencode(name): os.fsencode(value) for name, value in env.items()},
        "stdin": bytes(stdin.absolute()) if stdin else os.devnull,
        "outputs": [bytes(path.absolute()) for path in outputs],
        "receipt": receipt and bytes(receipt.absolute()),
        "secrets": None if secrets is None else [os.fsencode(secret) for secret in secrets],
        **vars(limits),
        "stall_seconds": limits.stall_seconds or math.inf,
    }
    dog = _Watchdog.take()
    ended = dog.watch(order)
    try:
        listeners = ((stdout, on_lines), (stderr, on_error_lines))
        followers = [LineFollower(path, hear) for path, hear in listeners if path and hear]
        return await (_follow(followers, ended) if followers else asyncio.shield(ended))
    except StopProcess:
        dog.stop()
        return await asyncio.shield(ended)
    finally:
        await dog.release()


async def recover_process(receipt: Path, stdout: Path, on_lines: Callable[[str], None]) -> Exit | None:
    """How a process of an okstra that died came to its end, with its lines read again. None if it never began."""
    if not receipt.exists():
        return None
    words = (await asyncio.to_thread(_read_when_unlocked, receipt)).split()
    if len(words) != 3 or words[0] == "cannot-write" or not words[2].isdigit():
        return Exit(None, "stopped", 0)
    ending, code, duration_ms = words
    found = Exit(int(code) if code.lstrip("-").isdigit() else None, cast(Ending, ending), int(duration_ms))
    with suppress(StopProcess):
        return await _read_rest([LineFollower(stdout, on_lines)], found)
    return found


def _read_when_unlocked(receipt: Path) -> str:
    with receipt.open(errors="replace") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        return file.read()


def _clear_outputs(outputs: Sequence[Path]) -> None:
    """Clear the output files, so that an earlier file of the same name is not mistaken for output."""
    for path in outputs:
        try:
            if path.is_file():
                os.truncate(path, 0)
            elif not path.parent.is_dir():
                make_folder(path.parent)
        except OSError as error:
            raise cannot_write(path, error) from error


async def _follow(followers: Sequence[LineFollower], ended: asyncio.Future[Exit]) -> Exit:
    pause = _POLL_SECONDS
    while not (await asyncio.wait([ended], timeout=pause))[0]:
        pause = 0 if sum(follower.advance() for follower in followers) else _POLL_SECONDS
    return await _read_rest(followers, ended.result())


async def _read_rest(followers: Sequence[LineFollower], ended: Exit) -> Exit:
    if ended.ending == "output-cap":
        return ended
    for follower in followers:
        while follower.advance():
            await asyncio.sleep(0)
        follower.finish()
    return replace(ended, skipped_lines=followers[0].skipped)


class _Watchdog:
    """Okstra's end of one watchdog. An idle one serves the next child, which saves starting Python again."""

    _idle: list["_Watchdog"] = []

    def __init__(self) -> None:
        orders, self._orders = os.pipe()
        self._reports, reports = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START_WATCHDOG, Path(__file__).parents[2]],
            stdin=orders,
            stdout=reports,
            stderr=subprocess.PIPE,
            cwd="/",
            env={name: value for name, value in os.environ.items() if name.endswith("LD_LIBRARY_PATH")},
            start_new_session=True,  # out of reach of whatever kills okstra's process group
        )
        os.close(orders)
        os.close(reports)

    @classmethod
    def take(cls) -> "_Watchdog":
        with suppress(IndexError):
            while (dog := cls._idle.pop())._process.poll() is not None:
                dog._dismiss()
            return dog
        return cls()

    @classmethod
    def dismiss_idle(cls) -> None:
        while cls._idle:
            dog = cls._idle.pop()
            dog._process.kill()
            dog._dismiss()
            dog._process.wait()

    def watch(self, order: dict[str, Any]) -> asyncio.Future[Exit]:
        self._child: int | None = None
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[Exit] = self._loop.create_future()
        self._loop.add_reader(self._reports, self._receive)
        self._send(order)
        return self._ended

    def stop(self) -> None:
        self._send(None)

    async def release(self) -> None:
        """Wait for the family's end. If even that is cancelled, the watchdog sees to it alone."""
        try:
            if not self._ended.done():
                self.stop()
                await asyncio.wait([self._ended])
        finally:
            self._loop.remove_reader(self._reports)
            if self._ended.done():
                self._idle.append(self)
            else:
                self._dismiss()

    def _send(self, order: dict[str, Any] | None) -> None:
        with suppress(BrokenPipeError):  # `_receive` learns of its death
            wire.send(self._orders, order)

    def _receive(self) -> None:
        """Read one of its two reports: the child's process id, then how the child ended."""
        try:
            report = wire.receive(self._reports)
        except EOFError:
            report = self._clean_up_after_death()
        if isinstance(report, int):
            self._child = report
            return
        self._loop.remove_reader(self._reports)
        if report["ending"] == "cannot-write":
            number, _, path = report["detail"].partition(" ")
            self._ended.set_exception(cannot_write(Path(path), OSError(int(number), os.strerror(int(number)))))
        else:
            self._ended.set_result(Exit(**report))

    def _clean_up_after_death(self) -> dict[str, Any]:
        """The watchdog itself is dead, so say why, and do as much of its work as can be done from here."""
        last_words = self._process.communicate()[1].decode(errors="replace").strip().rpartition("\n")[2]
        if self._child:
            with suppress(OSError):
                os.killpg(self._child, signal.SIGKILL)
        code = self._process.returncode
        cause = last_words or (f"it exited with code {code}" if code >= 0 else f"it was ended by signal {-code}")
        detail = f"okstra's watchdog failed on {sys.executable} ({cause})"
        return {"code": None, "ending": "watchdog-failed", "duration_ms": 0, "detail": detail}

    def _dismiss(self) -> None:
        os.close(self._orders)
        os.close(self._reports)
        if self._process.stderr:
            self._process.stderr.close()


atexit.register(_Watchdog.dismiss_idle)
