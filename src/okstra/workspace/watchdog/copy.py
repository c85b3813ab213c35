"""A child's output on its way to the disk."""

import os

from okstra.workspace.watchdog.wire import write_all

REDACTED = "[redacted]"


class Copy:
    """Copies from a pipe to a file, with secrets taken out."""

    def __init__(self, path: bytes, secrets: list[bytes]) -> None:
        self.path = path
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o666)
        self.source, self.inlet = os.pipe()
        self.secrets = sorted(secrets, key=len, reverse=True)
        self.held = b""

    def write(self, data: bytes) -> None:
        """Write what has arrived.

        Empty data marks the end. Until then, the end of an unfinished line waits: it may be half a secret.
        """
        text = self.held + data
        for secret in self.secrets:
            text = text.replace(secret, REDACTED.encode())
        safe = max(text.rfind(b"\n") + 1, len(text) - len(self.secrets[0])) if data and self.secrets else len(text)
        self.held = text[safe:]
        write_all(self.file, text[:safe])
