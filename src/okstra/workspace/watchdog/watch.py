"""Watching one child: its output, its limits and its end."""

from __future__ import annotations

import os
import select
import signal
import subprocess
import time

from okstra.workspace.watchdog.copy import Copy
from okstra.workspace.watchdog.family import Family
from okstra.workspace.watchdog.wire import ORDERS, receive, tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LAST_WORDS_SECONDS = 0.2  # for output that a child's helpers still hold when it exits
_LINGER_SECONDS = 1.0  # for a child to finish, once okstra is dead, if its answer can be salvaged
_POLITE_SECONDS = 1.5  # between SIGTERM and SIGKILL
_KILL_SECONDS = 2.0
_COUNT_SECONDS = 0.05  # between two looks at a family that has caps
_THREADS_A_PROCESS = 16


class Watch:
    """One child, from its start until its family is gone."""

    def __init__(self, order: dict[str, Any], signals: int) -> None:
        self.order = order
        self.listening = [signals, ORDERS]
        self.copies: dict[int, Copy] = {}
        self.started = self.last_output = time.monotonic()
        self.deadline = self.started + order["seconds"]
        self.extension = order["seconds"] / 6 if order["extend"] else 0
        self.room = order["output_bytes"]
        self.ending = self.detail = ""
        self.dismissed = False
        has_caps = min(order["memory_bytes"], order["processes"]) < float("inf")
        self.next_count = self.started + (_COUNT_SECONDS if has_caps else float("inf"))

    def run(self, adopts_orphans: bool) -> dict[str, Any]:
        code = None
        try:
            child = self._start()
        except (OSError, ValueError) as error:
            self._end("not-started", _in_words(error))
        else:
            family = Family(child.pid, adopts_orphans)
            try:
                tell(family.child)
                self._follow(family)
            finally:
                self._end_family(family)
            child.returncode = family.code  # or Popen would wait for a process id that is free again
            code = family.code if self.ending == "exited" else None
        for source in list(self.copies):
            self._close(source)
        duration_ms = round((time.monotonic() - self.started) * 1000)
        return {"code": code, "ending": self.ending, "detail": self.detail, "duration_ms": duration_ms}

    def _start(self) -> subprocess.Popen[bytes]:
        """Start the child. `posix_spawn` will not do: it cannot begin a session in conda's or uv's builds of Python."""
        order = self.order
        copies = [self._copy_to(path) for path in order["outputs"]]
        try:
            with open(order["stdin"], "rb") as stdin:  # noqa: PTH123
                return subprocess.Popen(
                    order["argv"],
                    cwd=order["cwd"],
                    env=order["env"],
                    stdin=stdin,
                    stdout=copies[0].inlet,
                    stderr=copies[-1].inlet,
                    start_new_session=True,
                )
        finally:
            for copy in copies:
                os.close(copy.inlet)

    def _copy_to(self, path: bytes) -> Copy:
        try:
            copy = Copy(path, self.order["secrets"])
        except OSError as error:
            self._cannot_write(path, error)
            raise
        self.copies[copy.source] = copy
        return copy

    def _follow(self, family: Family) -> None:
        while not self.ending:
            self._listen(min(1.0, self._seconds_left(), max(0.0, self.next_count - time.monotonic())))
            family.reap()
            if family.code is not None:
                self._end("exited")
                self._wait(lambda: not self.copies, _LAST_WORDS_SECONDS)
            else:
                self._check_clock()
                self._check_caps(family)
                if not family.adopts_orphans:
                    family.count()

    def _seconds_left(self) -> float:
        return max(0.0, float(min(self.deadline, self.last_output + self.order["stall_seconds"]) - time.monotonic()))

    def _check_clock(self) -> None:
        now = time.monotonic()
        flowing = self.last_output > self.started and now - self.last_output < max(self.extension, 1.0)
        if now >= self.deadline and flowing:
            self.deadline, self.extension = self.deadline + self.extension, 0
        if now >= self.deadline:
            self._end("stopped" if self.dismissed else "deadline")
        elif now - self.last_output >= self.order["stall_seconds"]:
            self._end("stalled")

    def _check_caps(self, family: Family) -> None:
        """Count what the family uses.

        The kernel's limits will not do: that on processes spares root, and that on address space breaks node and Java.
        """
        if time.monotonic() < self.next_count:
            return
        most = self.order["processes"]
        if len(family.count()) > most or family.total("status", b"Threads:") > most * _THREADS_A_PROCESS:
            self._end("process-cap")
        elif family.holds_more_than(self.order["memory_bytes"]):
            self._end("memory-cap")
        self.next_count = time.monotonic() + _COUNT_SECONDS

    def _end_family(self, family: Family) -> None:
        if not family.is_gone():
            family.signal(signal.SIGTERM)
            self._wait(family.is_gone, _LAST_WORDS_SECONDS if self.ending == "exited" else _POLITE_SECONDS)
        give_up = time.monotonic() + _KILL_SECONDS
        while not family.is_gone() and time.monotonic() < give_up:
            family.signal(signal.SIGKILL)
            self._wait(family.is_gone, 0.05)
        self._wait(lambda: not self.copies, _LAST_WORDS_SECONDS)

    def _wait(self, is_done: Callable[[], bool], seconds: float) -> None:
        give_up = time.monotonic() + seconds
        while not is_done() and time.monotonic() < give_up:
            self._listen(0.02)

    def _listen(self, seconds: float) -> None:
        for ready in select.select([*self.copies, *self.listening], [], [], seconds)[0]:
            if ready in self.copies:
                self._copy(ready)
            elif ready == ORDERS:
                self._take_order()
            elif set(os.read(ready, 512)) != {signal.SIGCHLD}:
                self._end("stopped")

    def _take_order(self) -> None:
        """Read an order. While a child runs, the only one is to stop."""
        try:
            receive(ORDERS)
            self._end("stopped")
        except EOFError:
            self.listening.remove(ORDERS)
            self.dismissed, self.extension = True, 0
            self.deadline = time.monotonic() + (_LINGER_SECONDS if self.order["receipt"] else 0)

    def _copy(self, source: int) -> None:
        data = os.read(source, 1 << 16)
        self.room -= len(data)
        if self.room < 0:
            self._end("output-cap", overrule=True)
        if data and self.room >= 0:
            self.last_output = time.monotonic()
            self._write(self.copies[source], data)
        else:
            self._close(source)

    def _write(self, copy: Copy, data: bytes) -> None:
        try:
            copy.write(data)
        except OSError as error:
            self._cannot_write(copy.path, error)

    def _close(self, source: int) -> None:
        copy = self.copies.pop(source)
        self._write(copy, b"")
        os.close(source)
        os.close(copy.file)

    def _cannot_write(self, path: bytes, error: OSError) -> None:
        self._end("cannot-write", f"{error.errno} {os.fsdecode(path)}", overrule=True)

    def _end(self, ending: str, detail: str = "", *, overrule: bool = False) -> None:
        """Record why the child ends. The first reason counts, unless output was lost: that spoils even a clean exit."""
        if overrule or not self.ending:
            self.ending, self.detail = ending, detail


def _in_words(error: OSError | ValueError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return str(error)
