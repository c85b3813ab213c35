"""Files that only grow, one JSON record a line."""

import fcntl
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import ValidationError

from okstra.model.base import Model, faults
from okstra.model.errors import Damaged
from okstra.store.files import cannot_write, open_to_write, write_whole

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Ledger(Generic[M]):
    """An append-only file of records of one kind."""

    path: Path
    kind: type[M]

    def __iter__(self) -> Iterator[M]:
        """Every entry, oldest first. A line that a crash tore is passed over, and any other fault is `Damaged`."""
        return self._from(0)

    def tail(self, size: int) -> list[M]:
        """The entries in the last `size` bytes."""
        return list(self._from(max(0, self.path.stat().st_size - size) if self.path.exists() else 0))

    def _from(self, offset: int) -> Iterator[M]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            if offset:
                file.seek(offset - 1)
                file.readline()  # the rest of a line that began earlier
            start = file.tell()
            for line, following in pairwise(chain(file, [b""])):
                try:
                    yield self.kind.model_validate_json(line.rstrip(b"\r\n\0"))
                except ValidationError as error:
                    if line.strip() and not _is_torn(line, following, error):
                        raise self._damaged(start, error) from error
                start += len(line)

    def _damaged(self, position: int, error: ValidationError) -> Damaged:
        number = self.path.read_bytes().count(b"\n", 0, position) + 1
        fix = "Mend that line, or restore the file from a backup. Deleting the line undoes what it recorded."
        return Damaged(f"Line {number} of {self.path} is damaged ({faults(error)[0]}).", fix)

    def append(self, entry: M, *, sync: bool = True) -> None:
        try:
            with open_to_write(self.path, "a+b") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                line = entry.model_dump_json().encode() + b"\n"
                write_whole(file, _line_break_if_torn(file.fileno()) + line, sync=sync)
        except OSError as error:
            raise cannot_write(self.path, error) from error


def _is_torn(line: bytes, following: bytes, error: ValidationError) -> bool:
    """Whether it is the start of an entry, perhaps with the zeros that a power cut leaves.

    Only the next append gives such a line its break. So a last line that has one was whole, and was damaged later.
    """
    fault = error.errors()[0]
    ends_early = fault["type"] == "json_invalid" and fault["ctx"]["error"].startswith("EOF while parsing")
    return ends_early and line.startswith((b"{", b"\0")) and bool(following or not line.endswith(b"\n"))


def _line_break_if_torn(descriptor: int) -> bytes:
    size = os.fstat(descriptor).st_size
    return b"\n" if size and os.pread(descriptor, 1, size - 1) != b"\n" else b""
