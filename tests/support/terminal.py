"""The installed command in a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import termios
from contextlib import contextmanager, suppress

from tests.support.processes import eventually

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r")


class Terminal:
    def __init__(self, process, descriptor):
        self._process, self._descriptor = process, descriptor
        self._printed, self._answered = b"", 0

    @property
    def text(self):
        with suppress(OSError):  # the other end has closed
            while select.select([self._descriptor], [], [], 0)[0] and (more := os.read(self._descriptor, 65536)):
                self._printed += more
        return _ESCAPES.sub("", self._printed.decode(errors="replace"))

    def answer(self, prompt, keys):
        """Wait until it asks, then type."""
        eventually(lambda: self._process.poll() is not None or prompt in self.text[self._answered :], 120)
        assert prompt in self.text[self._answered :], self.text
        self._answered = len(self.text)
        os.write(self._descriptor, keys.encode())

    def ends_with(self, code):
        eventually(lambda: self.text and self._process.poll() is not None, 120)
        assert self._process.returncode == code, self.text
        assert "Traceback" not in self.text


@contextmanager
def terminal(world, *args):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with world.start(*args, env={"TERM": "xterm"}, start_new_session=True, preexec_fn=_take_keys, **streams) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)


def _take_keys():
    """So that Ctrl-C is a signal."""
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
