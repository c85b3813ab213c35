"""The program that stands between okstra and a child, so that the child's whole family can be ended.

It watches one child at a time. On Linux it is a subreaper, so whatever the child starts stays beneath it, however it
forks. Orders arrive on standard input; when that closes, okstra is dead, and the family follows. It runs without
site-packages and imports little, because there is one of it for each call in flight.
"""

# ruff: noqa: PTH123, PTH208
from __future__ import annotations

import fcntl
import marshal
import os
import select
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

REDACTED = "[redacted]"
ORDERS, REPORTS = 0, 1

_LAST_WORDS_SECONDS = 0.2  # for output that a child's helpers still hold when it exits
_LINGER_SECONDS = 1.0  # for a child to finish, once okstra is dead, if its answer can be salvaged
_POLITE_SECONDS = 1.5  # between SIGTERM and SIGKILL
_KILL_SECONDS = 2.0
_PR_SET_CHILD_SUBREAPER = 36


def send(descriptor: int, message: Any) -> None:
    body = marshal.dumps(message)
    _write_all(descriptor, len(body).to_bytes(4) + body)


def receive(descriptor: int) -> Any:
    """Raises EOFError when the other side is gone."""
    return marshal.loads(_read_exactly(descriptor, int.from_bytes(_read_exactly(descriptor, 4))))


def _write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _read_exactly(descriptor: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (part := os.read(descriptor, size - len(data))):
            raise EOFError
        data += part
    return data


class Copy:
    """One output stream on its way from a pipe to a file, with secrets taken out before they reach the disk."""

    def __init__(self, path: bytes, secrets: list[bytes]) -> None:
        self.path = path
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        self.source, self.inlet = os.pipe()
        self.secrets = sorted(secrets, key=len, reverse=True)
        self.held = b""

    def write(self, data: bytes) -> None:
        """Empty data marks the end. Until then, the end of an unfinished line waits: it may be half a secret."""
        text = self.held + data
        for secret in self.secrets:
            text = text.replace(secret, REDACTED.encode())
        safe = max(text.rfind(b"\n") + 1, len(text) - len(self.secrets[0])) if data and self.secrets else len(text)
        self.held = text[safe:]
        _write_all(self.file, text[:safe])


class Family:
    """A child and all that descends from it."""

    def __init__(self, child: int, adopts_orphans: bool) -> None:
        self.child = child
        self.code: int | None = None
        self.adopts_orphans = adopts_orphans
        self.members = {child}

    def reap(self) -> bool:
        """Collect the dead, and say whether this process has any child left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.child:
                    self.code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def is_gone(self) -> bool:
        return not self.reap() and (self.adopts_orphans or not self.count())

    def count(self) -> set[int]:
        """Without a subreaper, an orphan is known only if an earlier count saw it."""
        parents = _parents_from_proc() if self.adopts_orphans else _parents_from_ps()
        found = {os.getpid()} if self.adopts_orphans else self.members & parents.keys()
        while more := {pid for pid, parent in parents.items() if parent in found} - found:
            found |= more
        self.members = found - {os.getpid()}
        return self.members

    def signal(self, number: int) -> None:
        for target in (*self.count(), -self.child):
            try:
                os.kill(target, number)
            except OSError:
                continue


def _parents_from_proc() -> dict[int, int]:
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parents[int(name)] = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
    return parents


def _parents_from_ps() -> dict[int, int]:
    with os.popen("/bin/ps -A -o pid= -o ppid=") as listing:
        return {int(pid): int(parent) for pid, parent in map(str.split, listing)}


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

    def run(self, adopts_orphans: bool) -> dict[str, Any]:
        code = None
        try:
            family = Family(self._start(), adopts_orphans)
        except (OSError, ValueError) as error:
            self._end("not-started", _in_words(error))
        else:
            try:
                _tell(family.child)
                self._follow(family)
            finally:
                self._end_family(family)
            code = family.code if self.ending == "exited" else None
        for source in list(self.copies):
            self._close(source)
        duration_ms = round((time.monotonic() - self.started) * 1000)
        return {"code": code, "ending": self.ending, "detail": self.detail, "duration_ms": duration_ms}

    def _start(self) -> int:
        order = self.order
        copies = [self._copy_to(path) for path in order["outputs"]]
        wiring = [(os.POSIX_SPAWN_DUP2, copies[0].inlet, 1), (os.POSIX_SPAWN_DUP2, copies[-1].inlet, 2)]
        os.putenv("PATH", order["env"].get(b"PATH", os.defpath))  # where posix_spawnp looks
        try:
            os.chdir(order["cwd"])
            return os.posix_spawnp(
                order["argv"][0],
                order["argv"],
                order["env"],
                file_actions=[(os.POSIX_SPAWN_OPEN, 0, order["stdin"], os.O_RDONLY, 0), *wiring],
                setsid=True,
                setsigdef=[signal.SIGPIPE, signal.SIGXFSZ],
            )
        finally:
            os.chdir("/")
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
            self._listen(min(1.0, self._seconds_left()))
            family.reap()
            if family.code is not None:
                self._end("exited")
                self._wait(lambda: not self.copies, _LAST_WORDS_SECONDS)
            else:
                self._check_clock()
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
        """While a child runs, the only order is to stop."""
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
        """The first reason counts, unless output was lost: that spoils even a clean exit."""
        if overrule or not self.ending:
            self.ending, self.detail = ending, detail


def _in_words(error: OSError | ValueError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return str(error)


def _tell(message: Any) -> None:
    try:
        send(REPORTS, message)
    except BrokenPipeError:
        return  # okstra is dead, which the closed pipe of orders will show


def _watch_with_receipt(watch: Watch, path: bytes, adopts_orphans: bool) -> dict[str, Any]:
    """The receipt stays locked until it says how the child ended, so that a later okstra can wait for it."""
    with open(path, "wb", buffering=0) as receipt:
        fcntl.flock(receipt, fcntl.LOCK_EX)
        report = watch.run(adopts_orphans)
        receipt.write(f"{report['ending']} {report['code']} {report['duration_ms']}\n".encode())
        return report


def _carry_out(order: dict[str, Any], signals: int, adopts_orphans: bool) -> dict[str, Any]:
    watch = Watch(order, signals)
    if not order["receipt"]:
        return watch.run(adopts_orphans)
    try:
        return _watch_with_receipt(watch, order["receipt"], adopts_orphans)
    except OSError as error:
        return {"ending": "cannot-write", "detail": f"{error.errno} {os.fsdecode(order['receipt'])}"}


def _become_subreaper() -> bool:
    if sys.platform != "linux":
        return False
    try:
        import ctypes
    except ImportError:
        return False
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def _pipe_of_signals() -> int:
    source, inlet = os.pipe()
    os.set_blocking(inlet, False)
    signal.set_wakeup_fd(inlet, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return source


def main() -> None:
    adopts_orphans, signals = _become_subreaper(), _pipe_of_signals()
    while True:
        try:
            order = receive(ORDERS)
        except EOFError:
            return
        if order:  # else an order to stop, which crossed with the report
            _tell(_carry_out(order, signals, adopts_orphans))


if __name__ == "__main__":
    main()
