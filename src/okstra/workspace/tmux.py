"""Panes in a tmux server. A pane is ours by the mark that it carries, never by its id, which a new server reuses."""

import os
import shutil
import subprocess
from collections.abc import Collection, Sequence
from contextlib import suppress

from okstra.model.base import Model
from okstra.model.errors import Failed
from okstra.text import one_line

_MARK = "@okstra-run"
_PATIENCE_SECONDS = 10


class Tmux(Model):
    socket: str

    def open(self, argv: Sequence[str], *, title: str, mark: str) -> str:
        """Open a pane.

        The first pane goes beside this process's own, and later ones under it. The focus stays where it is.
        """
        ours = self.marked([mark])
        place = ["-v", "-t", ours[-1]] if ours else ["-h", "-t", os.environ.get("TMUX_PANE", "")]
        pane = self._run("split-window", "-d", *place, "-P", "-F", "#{pane_id}", *argv)
        self._run("set-option", "-p", "-t", pane, _MARK, mark)
        self._run("select-pane", "-t", pane, "-T", one_line(title).replace("#", "##").rstrip(";"))
        if ours:
            self._run("select-layout", "-E", "-t", pane)
        return pane

    def marked(self, marks: Collection[str]) -> list[str]:
        try:
            rows = self._run("list-panes", "-a", "-F", f"#{{pane_id}} #{{{_MARK}}}").splitlines()
        except Failed:  # the server has gone, and its panes with it
            return []
        return list(dict.fromkeys(pane for pane, _, mark in (row.partition(" ") for row in rows) if mark in marks))

    def close(self, marks: Collection[str], only: Collection[str] | None = None) -> int:
        """Close the panes that carry these marks, and return how many."""
        panes = [pane for pane in self.marked(marks) if only is None or pane in only]
        for pane in panes:
            with suppress(Failed):  # the user was quicker
                self._run("kill-pane", "-t", pane)
        return len(panes)

    def _run(self, *args: str) -> str:
        try:
            done = subprocess.run(
                ["tmux", "-S", self.socket, *args],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_PATIENCE_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Failed("tmux does not respond.") from error
        if done.returncode:
            raise Failed(f"tmux says: {one_line(done.stderr, 200)}.")
        return done.stdout.strip()


def require_tmux() -> None:
    if not shutil.which("tmux"):
        raise Failed("tmux is not installed, or not on PATH.", "Panes need tmux 3.0 or later.")


def surrounding_tmux() -> Tmux:
    require_tmux()
    if not os.environ.get("TMUX"):
        raise Failed("This is not a tmux session.", "Start okstra inside tmux to see them.")
    return Tmux(socket=os.environ["TMUX"].rsplit(",", 2)[0])
