"""What okstra needs of a terminal multiplexer."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import ClassVar, Self

from okstra.model.base import Model
from okstra.model.errors import Failed

PATIENCE_SECONDS = 10


class Multiplexer(Model):
    """A running server. A pane is ours by the mark that it carries, never by its id, which a new server may reuse."""

    name: ClassVar[str]
    socket: str

    @classmethod
    @abstractmethod
    def surrounding(cls) -> Self | None:
        """The server in which this process runs, if it is of this kind."""

    @abstractmethod
    def open(self, argv: Sequence[str], *, title: str, mark: str) -> str:
        """Open a pane, and return its id.

        The first pane goes beside this process's own, and later ones under it. The focus stays where it is.
        """

    @abstractmethod
    def marked(self, marks: Collection[str]) -> list[str]:
        """The panes that carry these marks. A server that has gone has none."""

    def close(self, marks: Collection[str], only: Collection[str] | None = None) -> int:
        """Close the panes that carry these marks, and return how many."""
        panes = [pane for pane in self.marked(marks) if only is None or pane in only]
        for pane in panes:
            with suppress(Failed):  # the user was quicker
                self._close(pane)
        return len(panes)

    @abstractmethod
    def _close(self, pane: str) -> None: ...
