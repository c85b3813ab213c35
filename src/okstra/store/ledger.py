"""Files that only grow, one JSON record a line."""

import fcntl
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from okstra.model.base import Model
from okstra.store.files import cannot_write, open_to_write, write_whole

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Ledger(Generic[M]):
    path: Path
    kind: type[M]

    def __iter__(self) -> Iterator[M]:
        """Every whole entry, oldest first. A line that a crash tore is passed over."""
        return self._from(0)

    def tail(self, size: int) -> list[M]:
        """The entries in the last `size` bytes."""
        return list(self._from(max(0, self.path.stat().st_size - size) if self.path.exists() else 0))

    def _from(self, offset: int) -> Iterator[M]:
        if not self.path.exists():
            return
        with self.path.open("rb") as lines:
            lines.seek(offset)
            for line in lines:
                try:
                    yield self.kind.model_validate_json(line)
                except ValidationError:
                    continue

    def append(self, entry: M, *, sync: bool = True) -> None:
        try:
            with open_to_write(self.path, "a+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                line = entry.model_dump_json().encode() + b"\n"
                write_whole(file, _line_break_if_torn(file.fileno()) + line, sync=sync)
        except OSError as error:
            raise cannot_write(self.path, error) from error


def _line_break_if_torn(descriptor: int) -> bytes:
    size = os.fstat(descriptor).st_size
    return b"\n" if size and os.pread(descriptor, 1, size - 1) != b"\n" else b""
