"""Messages between okstra and a watchdog."""

from __future__ import annotations

import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ORDERS, REPORTS = 0, 1


def send(descriptor: int, message: Any) -> None:
    body = marshal.dumps(message)
    write_all(descriptor, len(body).to_bytes(4) + body)


def receive(descriptor: int) -> Any:
    """Read one message. Raises EOFError when the other side is gone."""
    return marshal.loads(_read_exactly(descriptor, int.from_bytes(_read_exactly(descriptor, 4))))


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]


def _read_exactly(descriptor: int, size: int) -> bytes:
    data = b""
    while len(data) < size:
        if not (part := os.read(descriptor, size - len(data))):
            raise EOFError
        data += part
    return data


def tell(message: Any) -> None:
    try:
        send(REPORTS, message)
    except BrokenPipeError:
        return  # okstra is dead, which the closed pipe of orders will show
