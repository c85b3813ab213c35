"""The parts that a report section is made of.

A phase describes its section with these, and the renderers draw them. So no phase writes markup, and escaping and
translation each happen in one place. A plain `str` is prose: it is translated, and `backticks` in it mark code.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "warn", "bad", "neutral"]


@dataclass(frozen=True)
class Mono:
    """A path, an id or a command: shown as it is, never translated."""

    text: str


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Ref:
    """A link to the finding, question or card with this id."""

    id: str


Span = str | Mono | Badge | Ref
Inline = Span | Sequence[Span]


@dataclass(frozen=True)
class Paragraph:
    content: Inline


@dataclass(frozen=True)
class Quote:
    """Someone's exact words."""

    text: str


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Inline]
    numbered: bool = False


@dataclass(frozen=True)
class Facts:
    """Labelled values. A row whose value is empty is left out."""

    rows: Sequence[tuple[str, Inline]]


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Inline]]


@dataclass(frozen=True)
class Node:
    id: str
    label: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Graph:
    """An acyclic figure, such as a cause chain or a stage map. An edge leads from the earlier node to the later."""

    caption: str
    nodes: Sequence[Node]
    edges: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    start: float = 0
    note: str = ""
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Bars:
    """Scores, or with `start` a timeline, on a scale from 0 to `scale`."""

    caption: str
    bars: Sequence[Bar]
    scale: float


@dataclass(frozen=True)
class ApprovalForm:
    plan_digest: str
    options: Sequence[tuple[str, str]] = ()
    """Id and title of each implementation option, where the user has to pick one."""


@dataclass(frozen=True)
class Card:
    title: str
    blocks: Sequence["Block"]
    id: str = ""
    badges: Sequence[Badge] = ()
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Section:
    """A heading over its blocks. One with no blocks is left out."""

    title: str
    blocks: Sequence["Block"]
    folded: bool = False


Block = Paragraph | Quote | Code | Bullets | Facts | Table | Graph | Bars | ApprovalForm | Card | Section
