"""The watchdog's main loop: an order in, a report out."""

from __future__ import annotations

import fcntl
import os
import signal

from okstra.workspace.watchdog.family import become_subreaper
from okstra.workspace.watchdog.watch import Watch
from okstra.workspace.watchdog.wire import ORDERS, receive, tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def serve() -> None:
    adopts_orphans, signals = become_subreaper(), _pipe_of_signals()
    while True:
        try:
            order = receive(ORDERS)
        except EOFError:
            return
        if order:  # else an order to stop, which crossed with the report
            tell(_carry_out(order, signals, adopts_orphans))


def _carry_out(order: dict[str, Any], signals: int, adopts_orphans: bool) -> dict[str, Any]:
    watch = Watch(order, signals)
    if not order["receipt"]:
        return watch.run(adopts_orphans)
    try:
        return _watch_with_receipt(watch, order["receipt"], adopts_orphans)
    except OSError as error:
        return {"ending": "cannot-write", "detail": f"{error.errno} {os.fsdecode(order['receipt'])}"}


def _watch_with_receipt(watch: Watch, path: bytes, adopts_orphans: bool) -> dict[str, Any]:
    """Watch a child, holding its receipt locked until that says how it ended, so that a later okstra can wait."""
    with open(path, "wb", buffering=0) as receipt:  # noqa: PTH123
        fcntl.flock(receipt, fcntl.LOCK_EX)
        receipt.write(b"\n")  # takes its room on the disk before anything is paid for
        receipt.seek(0)
        report = watch.run(adopts_orphans)
        receipt.write(f"{report['ending']} {report['code']} {report['duration_ms']}\n".encode())
        return report


def _pipe_of_signals() -> int:
    source, inlet = os.pipe()
    os.set_blocking(inlet, False)
    signal.set_wakeup_fd(inlet, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return source
