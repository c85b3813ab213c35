"""Panes in a cmux session, through its socket: one started with `uvx cmux` has no command on PATH.

A cmux pane holds tabs, and the user may add their own to ours. So what okstra marks and closes is the terminal in a
tab; a pane goes with its last one.
"""

import json
import os
import socket
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar, Self

from okstra.model.errors import Failed
from okstra.text import one_line
from okstra.workspace.multiplexer import PATIENCE_SECONDS, Multiplexer

_PROTOCOL = "cmux.protocol/2"
_MARK = "OKSTRA_PANE_OF"


class Cmux(Multiplexer):
    name: ClassVar[str] = "cmux"

    @classmethod
    def surrounding(cls) -> Self | None:
        return cls(socket=path) if (path := os.environ.get("CMUX_TUI_SOCKET")) else None

    def open(self, argv: Sequence[str], *, title: str, mark: str) -> str:
        session = self._ask("session.snapshot")
        pane_of = {tab["content_id"]: tab["pane_id"] for tab in session["tabs"]}
        ours = [pane_of[terminal] for terminal in self.marked([mark]) if terminal in pane_of]
        beside = ours[-1] if ours else pane_of.get(os.environ.get("CMUX_TUI_TERMINAL_ID"), "current")
        # A split always starts a shell and takes the focus.
        shell = self._change("pane.split", pane=beside, direction="down" if ours else "right")
        try:
            command = ["env", f"{_MARK}={mark}", *argv]  # cmux remembers it, and no user can change it
            opened = self._change("pane.run", pane=shell["pane_id"], argv=command, name=one_line(title))
        finally:
            self._close(shell["terminal_id"])
        with suppress(Failed):  # the user has moved or closed something meanwhile
            for focused in (pane for pane in session["panes"] if pane["focused"]):
                self._change("pane.focus", pane=focused["id"])
            layout = self._ask("screen.get", screen=opened["screen_id"])["layout"]
            self._spread(layout["root"], {*ours, opened["pane_id"]})
        return str(opened["terminal_id"])

    def marked(self, marks: Collection[str]) -> list[str]:
        try:
            session = self._ask("session.snapshot")
        except Failed:
            return []
        # In the order of the layout, and then those whose tab was closed, which cmux leaves running.
        panes = [pane for screen in session["screens"] for pane in _panes_in(screen["layout"]["root"])]
        shown = [tab["content_id"] for pane in panes for tab in session["tabs"] if tab["pane_id"] == pane]
        terminals = dict.fromkeys([*shown, *(terminal["id"] for terminal in session["terminals"])])
        return [terminal for terminal in terminals if self._mark_of(terminal) in marks]

    def _mark_of(self, terminal: str) -> str | None:
        with suppress(Failed):  # it has ended, or is a browser
            match self._ask("terminal.process.get", terminal=terminal)["argv"]:
                case ["env", str(setting), *_] if setting.startswith(f"{_MARK}="):
                    return setting.partition("=")[2]
        return None

    def _close(self, pane: str) -> None:
        self._change("terminal.close", terminal=pane)

    def _spread(self, node: Any, ours: set[str]) -> None:
        """Give our panes equal room, and leave the user's as they are."""
        if node["kind"] != "split":
            return
        first, second = list(_panes_in(node["first"])), list(_panes_in(node["second"]))
        if first and ours.issuperset(first + second):
            ratio = len(first) / len(first + second)
            self._change("pane.split_ratio.set", pane=first[0], split_id=node["split_id"], ratio=ratio)
        self._spread(node["first"], ours)
        self._spread(node["second"], ours)

    def _change(self, operation: str, **params: object) -> Any:
        return self._send(operation, params, idempotency_key=uuid.uuid4().hex)["value"]

    def _ask(self, operation: str, **params: object) -> Any:
        return self._send(operation, params)

    def _send(self, operation: str, params: dict[str, object], **more: str) -> Any:
        request = {"protocol": _PROTOCOL, "type": "request", "id": "okstra", "operation": operation, **more}
        line = json.dumps({**request, "params": {"machine": "current", "session": "current", **params}})
        try:
            with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as replies:
                connection.settimeout(PATIENCE_SECONDS)
                connection.connect(self.socket)
                connection.sendall(f"{line}\n".encode())
                reply = json.loads(replies.readline())
        except (OSError, ValueError) as error:
            raise Failed("cmux does not respond.") from error
        match reply:
            case {"ok": True, "result": result}:
                return result
            case {"error": {"message": str(message)}}:
                raise Failed(f"cmux says: {one_line(message, 200)}.")
        raise Failed(f"This cmux does not speak {_PROTOCOL}.", "Panes were tested with cmux 0.13.")


def _panes_in(node: Any) -> Iterator[str]:
    if node["kind"] == "leaf":
        yield node["pane_id"]
    elif node["kind"] == "split":
        yield from _panes_in(node["first"])
        yield from _panes_in(node["second"])
