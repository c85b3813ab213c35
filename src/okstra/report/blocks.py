"""The parts that a report section is made of.

A phase describes its section with these, and the renderers draw them. So no phase writes markup, and escaping and
translation each happen in one place. A plain `str` is prose: it is translated, and `backticks` in it mark code.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from okstra.model.patch import DiffLine, Hunk

Tone = Literal["good", "warn", "bad", "neutral"]


@dataclass(frozen=True)
class Mono:
    """A path, an id or a command: shown as it is, never translated."""

    text: str


@dataclass(frozen=True)
class Verbatim:
    """A name, a figure or the user's own words: ordinary type, never translated."""

    text: str


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Ref:
    """A link to the finding, question or card with this id."""

    id: str


@dataclass(frozen=True)
class Link:
    """Leads to another of okstra's own pages. The address must never come from outside text."""

    text: str
    address: str


class ButtonLink(Link):
    """A link to what the user is awaited for."""


Span = str | Mono | Verbatim | Badge | Ref | Link
Inline = Span | Sequence[Span]
"""Several spans are set apart by spaces, except inside brackets and before punctuation; links in a row by commas."""


@dataclass(frozen=True)
class Paragraph:
    content: Inline
    quiet: bool = False


@dataclass(frozen=True)
class Callout:
    """What the reader must not miss."""

    title: str
    items: Sequence[Inline]
    tone: Tone = "warn"


@dataclass(frozen=True)
class BlockQuote:
    """Someone's exact words."""

    text: str


@dataclass(frozen=True)
class Code:
    text: str
    language: str = ""


@dataclass(frozen=True)
class CommandLine:
    """Something for the reader to type."""

    label: str
    text: str
    reason: str = ""


@dataclass(frozen=True)
class Input:
    name: str
    label: str
    number: str | None = None
    """The value to begin with, if it takes a number and not words."""


@dataclass(frozen=True, kw_only=True)
class Action(CommandLine):
    """A command that a served page gives at the press of a button, once it has shown the calls."""

    verb: str
    seen: str
    """The state of the task in which it is offered."""
    finding: str = ""
    inputs: Sequence[Input] = ()
    awaited: bool = False


@dataclass(frozen=True)
class CodeListing:
    """Lines of a file under a caption, which may stand alone. `marked` holds line numbers."""

    caption: Inline
    path: str = ""
    lines: Sequence[str] = ()
    first_line: int | None = None
    marked: range = range(0)


@dataclass(frozen=True)
class LineNote:
    under: DiffLine
    content: Inline


@dataclass(frozen=True)
class Diff:
    """One file's changes under a caption, which may stand alone. `path` only says how to highlight them."""

    caption: Inline
    path: str
    hunks: Sequence[Hunk]
    notes: Sequence[LineNote] = ()
    folded: bool = False

    def stretches(self) -> Iterator[tuple[list[Hunk], list[LineNote]]]:
        """The hunks, broken after each line that has notes. A hunk that goes on from a break has no header."""
        notes: dict[DiffLine, list[LineNote]] = {}
        for note in self.notes:
            notes.setdefault(note.under, []).append(note)
        stretch: list[Hunk] = []
        for header, lines in self.hunks:
            start = 0
            for end, line in enumerate(lines, 1):
                if line in notes:
                    yield [*stretch, Hunk(header, lines[start:end])], notes[line]
                    stretch, header, start = [], "", end
            stretch += [Hunk(header, lines[start:])] if lines[start:] else []
        if stretch:
            yield stretch, []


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
class Count:
    number: int
    name: str
    meaning: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Counts:
    counts: Sequence[Count]


@dataclass(frozen=True)
class Node:
    id: str
    label: Inline
    tone: Tone = "neutral"
    name: str = ""
    """Prose that is shown in place of the id."""

    @property
    def shown_id(self) -> Span:
        return self.name or Ref(self.id)


@dataclass(frozen=True)
class Graph:
    """An acyclic figure, such as a cause chain or a stage map. An edge leads from the earlier node to the later."""

    caption: str
    nodes: Sequence[Node]
    edges: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Bar:
    label: Inline
    value: float
    start: float = 0
    note: Inline = ""
    """Stands beside the bar, in place of its value."""
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Bars:
    """Scores, or with `start` a timeline, on a scale from 0 to `scale`."""

    caption: Inline
    bars: Sequence[Bar]
    scale: float


@dataclass(frozen=True)
class ApprovalForm:
    plan_digest: str
    options: Sequence[tuple[str, str]] = ()
    """Id and title of each implementation option, the recommended one first, where the user has to pick one."""


@dataclass(frozen=True)
class Choice:
    id: str
    label: str
    note: str = ""
    badges: Sequence[Badge] = ()


@dataclass(frozen=True)
class Field:
    """One reply within a form: a choice, free words where `words_label` asks for them, or both."""

    name: str
    choices: Sequence[Choice]
    command: CommandLine
    """How to give the same reply at a terminal."""
    words_label: str = ""
    several: bool = False
    """More than one of the choices may be picked."""


@dataclass(frozen=True)
class Form:
    """Gathers the fields among its blocks into a response: answers, or with `plan_digest` an approval."""

    blocks: Sequence["Block"]
    save_label: str
    send_label: str
    plan_digest: str = ""


@dataclass(frozen=True)
class Remark:
    """What one worker said."""

    speaker: Inline
    blocks: Sequence["Block"]
    tone: Tone = "neutral"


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


class FindingsSection(Section):
    """The findings. They follow a phase's own sections, unless the phase has put them among those."""


Text = Paragraph | Callout | BlockQuote | Code | CommandLine | CodeListing | Bullets | Facts | Table
Figure = Counts | Graph | Bars
Block = Text | Figure | Diff | ApprovalForm | Field | Form | Remark | Card | Section


@dataclass(frozen=True, kw_only=True)
class Document:
    """A whole page. `opening` stands under the headline; `body` follows it."""

    kind: str
    task_key: str
    date: str
    subject: str
    badges: Sequence[Badge] = ()
    headline: str
    opening: Sequence[Block] = ()
    body: Sequence[Block] = ()
    colophon: Inline = ()
    cards_at: str = ""
    """The address of the page that has the cards which this one only refers to."""
