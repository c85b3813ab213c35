"""Panes in a tmux server."""

import os
import shutil
import subprocess
from collections.abc import Collection, Sequence
from typing import ClassVar, Self

from okstra.model.errors import Failed
from okstra.text import one_line
from okstra.workspace.multiplexer import PATIENCE_SECONDS, Multiplexer

_MARK = "@okstra-run"


class Tmux(Multiplexer):
    name: ClassVar[str] = "tmux"

    @classmethod
    def surrounding(cls) -> Self | None:
        if not (session := os.environ.get("TMUX")):
            return None
        _require_tmux()
        return cls(socket=session.rsplit(",", 2)[0])

    def open(self, argv: Sequence[str], *, title: str, mark: str) -> str:
        ours = self.marked([mark])
        place = ["-v", "-t", ours[-1]] if ours else ["-h", "-t", os.environ.get("TMUX_PANE", "")]
        pane = self._run("split-window", "-d", *place, "-P", "-F", "#{pane_id}", *argv)
        self._run("set-option", "-p", "-t", pane, _MARK, mark)
        self._run("select-pane", "-t", pane, "-T", one_line(title).replace("#", "##").rstrip(";"))
        if ours:
            self._run("select-layout", "-E", "-t", pane)
        return pane

    def marked(self, marks: Collection[str]) -> list[str]:
        _require_tmux()
        try:
            rows = self._run("list-panes", "-a", "-F", f"#{{pane_id}} #{{{_MARK}}}").splitlines()
        except Failed:  # the server has gone, and its panes with it
            return []
        return list(dict.fromkeys(pane for pane, _, mark in (row.partition(" ") for row in rows) if mark in marks))

    def _close(self, pane: str) -> None:
        self._run("kill-pane", "-t", pane)

    def _run(self, *args: str) -> str:
        try:
            done = subprocess.run(
                ["tmux", "-S", self.socket, *args],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failed("tmux does not respond.") from error
        if done.returncode:
            raise Failed(f"tmux says: {one_line(done.stderr, 200)}.")
        return done.stdout.strip()


def _require_tmux() -> None:
    if not shutil.which("tmux"):
        raise Failed("tmux is not installed, or not on PATH.", "Panes need tmux 3.0 or later.")
