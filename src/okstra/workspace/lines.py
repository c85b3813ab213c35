"""Reading a file line by line while it is still being written, in bounded memory."""

from collections.abc import Callable
from pathlib import Path

_CHUNK_BYTES = 1 << 20
LONGEST_LINE_BYTES = 34_000_000
"""Room for the largest answer twice over, as some programs repeat it within one event."""


class LineFollower:
    """Follows a growing file. `on_lines` gets one or more whole lines at a time, without the last line feed."""

    def __init__(self, path: Path, on_lines: Callable[[str], None]) -> None:
        self._path = path
        self._on_lines = on_lines
        self._line_start = 0
        self._scanned = 0
        self.skipped = 0
        """How many lines were too long to pass on."""

    def advance(self) -> bool:
        """Pass on the lines that end in the next chunk. False when there was nothing new."""
        chunk = self._read(self._scanned, _CHUNK_BYTES)
        chunk_start, self._scanned = self._scanned, self._scanned + len(chunk)
        first, last = chunk.find(b"\n"), chunk.rfind(b"\n")
        if first >= 0:
            self._pass_line_ending_at(chunk_start + first)
            self._line_start = chunk_start + last + 1
        if last > first:
            self._on_lines(chunk[first + 1 : last].decode(errors="replace"))
        return bool(chunk)

    def finish(self) -> None:
        """Pass on a last line that has no line feed."""
        if self._scanned > self._line_start:
            self._pass_line_ending_at(self._scanned)

    def _pass_line_ending_at(self, end: int) -> None:
        if end - self._line_start > LONGEST_LINE_BYTES:
            self.skipped += 1
        else:
            self._on_lines(self._read(self._line_start, end - self._line_start).decode(errors="replace"))

    def _read(self, start: int, size: int) -> bytes:
        try:
            with self._path.open("rb", buffering=0) as file:
                file.seek(start)
                return file.read(size)
        except FileNotFoundError:
            return b""


def last_bytes(path: Path, size: int) -> str:
    """The end of a file as text; empty if there is no such file."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - size))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""
