"""A child's output on its way to the disk."""

import os

from okstra.workspace.watchdog.wire import write_all

_LONGEST_KEY = 1000


class Copy:
    """Copies from a pipe to a file. Given `secrets`, it takes those out, and any key that its form gives away."""

    def __init__(self, path: bytes, secrets: list[bytes] | None) -> None:
        self.path = path
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        self.source, self.inlet = os.pipe()
        self.secrets = secrets and sorted(secrets, key=len, reverse=True)
        self.held = b""

    def write(self, data: bytes) -> None:
        """Write what has arrived. Empty data marks the end."""
        write_all(self.file, data if self.secrets is None else self._redacted(data, self.secrets))

    def _redacted(self, data: bytes, secrets: list[bytes]) -> bytes:
        from okstra.model.secrets import REDACTED, without_keys  # slow, and only an agent's watchdog needs it

        text = self.held + data
        for secret in secrets:
            text = text.replace(secret, REDACTED.encode())
        safe = _safe_cut(text, max([_LONGEST_KEY, *map(len, secrets)])) if data else len(text)
        self.held = text[safe:]
        return without_keys(text[:safe].decode("latin-1")).encode("latin-1")  # any byte survives that


def _safe_cut(text: bytes, longest: int) -> int:
    """How much can be written now. The end of an unfinished line waits, since it may be half a secret."""
    limit = max(len(text) - longest, 0)
    gap = max(text.rfind(mark, 0, limit) for mark in (b" ", b'"')) + 1  # no key holds either
    return max(text.rfind(b"\n") + 1, gap if limit - gap < 1 << 16 else limit)
