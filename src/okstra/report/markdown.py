"""Draws a document as CommonMark with GitHub's tables. Text that came from elsewhere stays text."""

import re
from collections.abc import Iterable, Sequence
from typing import assert_never

from markdown_it import MarkdownIt

from okstra.model.patch import Hunk
from okstra.report.blocks import (
    ApprovalForm,
    Badge,
    Bars,
    Block,
    BlockQuote,
    Bullets,
    Callout,
    Card,
    Choice,
    Code,
    CodeListing,
    CommandLine,
    Counts,
    Diff,
    Document,
    Facts,
    Field,
    Figure,
    Form,
    Graph,
    Inline,
    Link,
    Mono,
    Paragraph,
    Ref,
    Remark,
    Section,
    Span,
    Table,
    Text,
    Verbatim,
)
from okstra.report.document import describe
from okstra.report.language import ENGLISH, Language
from okstra.report.prose import Items, Passage, is_blank, node_line, passages, pieces, shown, spaced
from okstra.report.record import Record
from okstra.report.sections.questions import approval
from okstra.text import printable

# What a forge would turn into a link or a notification even when it is escaped. It goes into a code span.
_LINKABLE = re.compile(
    r"((?:\b[a-zA-Z]{2,10}://|(?<![a-zA-Z0-9])www\.|(?<![\w.+-])[\w.+-]*@(?=\w)|(?<!\w)#(?=\d))\S*[\w/])"
)
_MARKUP = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|\$(?!\d)|&(?=#?\w+;)")
_DRAWN_BY_FORGES = {"mermaid", "math", "geojson", "topojson", "stl", "plantuml", "suggestion"}
_BLOCK_START = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=#>:]))")
_AS_HTML = MarkdownIt("commonmark", {"html": False})
_FOLDED_DIFF_LINES = 2000  # Markdown is pasted into comments and read by agents, and neither has room for more


def render_markdown(record: Record, deliverable: Sequence[Block], language: Language = ENGLISH) -> str:
    return draw_markdown(describe(record, deliverable, language), language)


def draw_markdown(document: Document, language: Language = ENGLISH) -> str:
    return _MarkdownWriter(document, language).page()


def draw_blocks(blocks: Sequence[Block]) -> str:
    """Draw blocks alone, for a text that is no report."""
    return _MarkdownWriter(Document(kind="", task_key="", date="", subject="", headline=""), ENGLISH).blocks(blocks, 3)


class _MarkdownWriter:
    def __init__(self, document: Document, language: Language) -> None:
        self.document = document
        self.say = language.say
        self.room = _FOLDED_DIFF_LINES

    def page(self) -> str:
        page = self.document
        masthead = f"{self.inline(page.kind)} · {self.span(Mono(page.task_key))} · {_words(page.date)}"
        parts = [
            _heading(1, self.inline(page.headline)),
            " · ".join(map(self.inline, page.badges)),
            _escape_line_start(masthead),
            _quoted(self.flow(Verbatim(page.subject))) if page.subject else "",
            self.blocks([*page.opening, *page.body], 2),
            _paragraphs("---", self.flow(page.colophon)) if page.colophon else "",
        ]
        return _paragraphs(*parts) + "\n"

    def inline(self, content: Inline) -> str:
        return "".join(space + self.span(span) for space, span in spaced(content))

    def span(self, span: Span) -> str:
        match span:
            case Mono(text) | Ref(text):
                return _code_span(code) if (code := _flat(text).strip()) else ""
            case Verbatim(text) | Link(text):
                return _words(text)
            case Badge(text, tone):
                return self.inline(text) if tone == "neutral" else self.strong(text)
        return _words(self.say(span))

    def strong(self, content: Inline) -> str:
        return f"**{text}**" if (text := self.inline(content)) else ""

    def flow(self, content: Inline) -> str:
        """Like `inline`, but prose keeps its paragraphs and lists."""
        if isinstance(content, str):
            return _paragraphs(*map(_passage, passages(printable(self.say(content)))))
        return _escape_line_start(self.inline(content))

    def blocks(self, blocks: Sequence[Block], level: int) -> str:
        return _paragraphs(*(self.block(block, level) for block in shown(blocks)))

    def block(self, block: Block, level: int) -> str:
        match block:
            case Section(title, blocks, folded=True) if level > 2:  # those at the end of the page keep their headings
                return _fold(self.inline(title), self.blocks(blocks, level + 1))
            case Section(title, blocks):
                return _paragraphs(_heading(level, self.inline(title)), self.blocks(blocks, level + 1))
            case Card(title, blocks, card_id, badges):
                heading = _heading(level, self.inline([Verbatim(f"{card_id}:" if card_id else ""), title]))
                return _paragraphs(
                    heading, _escape_line_start(" · ".join(map(self.inline, badges))), self.blocks(blocks, level + 1)
                )
            case Remark(speaker, blocks):
                return _quoted(_paragraphs(self.flow(speaker), self.blocks(blocks, level + 1)))
            case ApprovalForm():
                return self.block(approval(block, self.document.task_key), level)
            case Form(blocks):
                return self.blocks(blocks, level)
            case Field(choices=choices, command=command):
                return _paragraphs(_list(map(self.choice, choices)), self.text(command))
            case Counts() | Graph() | Bars():
                return self.figure(block)
        return self.diff(block) if isinstance(block, Diff) else self.text(block)

    def diff(self, diff: Diff) -> str:
        length = sum(len(hunk.lines) for hunk in diff.hunks) if diff.folded else 0
        if length > self.room:
            return f"{self.flow(diff.caption)} (too long for Markdown: the HTML report shows it)"
        self.room -= length
        parts = []
        for hunks, notes in diff.stretches():
            parts.append(_fence("\n".join(map(_hunk, hunks)), "diff"))
            parts += [_quoted(self.flow(note.content)) for note in notes]
        if diff.folded and parts:
            return _fold(self.inline(diff.caption), _paragraphs(*parts))
        return _paragraphs(self.flow(diff.caption), *parts)

    def text(self, block: Text) -> str:
        match block:
            case Paragraph(content):
                return self.flow(content)
            case Callout(title, items):
                return _quoted(
                    _paragraphs(
                        self.strong(title), self.flow(items[0]) if len(items) == 1 else self.text(Bullets(items))
                    )
                )
            case BlockQuote(text):
                return _quoted(_fence(text) if "\n" in text.strip() else _escape_line_start(_words(text)))
            case Code(text, language):
                return _fence(text, language)
            case CommandLine(label, text, reason):
                return _paragraphs(f"{self.strong(label)}: {self.inline(reason)}".strip(), _fence(text, "sh"))
            case CodeListing():
                return _paragraphs(self.flow(block.caption), _fence(numbered_lines(block)) if block.lines else "")
            case Bullets(items, numbered):
                return _list(filter(None, map(self.flow, items)), 1 if numbered else None)
            case Facts(rows):
                return _list(self.fact(label, value) for label, value in rows if not is_blank(value))
            case Table(columns, rows):
                return _table([*map(self.inline, columns)], ([*map(self.inline, row)] for row in rows))
        assert_never(block)

    def fact(self, label: str, value: Inline) -> str:
        flow = self.flow(value)
        return f"{self.strong(label)}:" + (f"\n\n{flow}" if "\n" in flow else f" {self.inline(value)}")

    def choice(self, choice: Choice) -> str:
        label = self.inline([Mono(choice.id), choice.label, *choice.badges])
        return f"{label}  \n{_escape_line_start(self.inline(choice.note))}" if choice.note else label

    def figure(self, block: Figure) -> str:
        match block:
            case Counts(counts):
                return _list(f"{c.number} {self.strong(c.name)}: {self.inline(c.meaning)}" for c in counts)
            case Graph(caption, nodes):
                return _paragraphs(self.flow(caption), _list(self.flow(node_line(node, block)) for node in nodes))
            case Bars(caption, bars):
                values = [self.inline(bar.note) or f"{bar.value:g}" for bar in bars]
                lines = (
                    _escape_line_start(f"{self.inline(bar.label)}: {value}")
                    for bar, value in zip(bars, values, strict=True)
                )
                return _paragraphs(self.flow(caption), _list(lines))
        assert_never(block)


def _escaped(text: str) -> str:
    parts = _LINKABLE.split(text)
    return "".join(
        _code_span(part) if odd % 2 else _MARKUP.sub(r"\\\g<0>", part).replace("<", "&lt;")
        for odd, part in enumerate(parts)
    )


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code_span(text: str) -> str:
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _fence(text: str, language: str = "") -> str:
    text = printable(text).strip("\n")
    ticks = _ticks(text, 3)
    is_inert = re.fullmatch("[a-zA-Z0-9+#-]+", language) and language.lower() not in _DRAWN_BY_FORGES
    return f"{ticks}{language if is_inert else ''}\n{text}\n{ticks}"


def _hunk(hunk: Hunk) -> str:
    lines = [line.sign + line.text.rstrip("\r\n") for line in hunk.lines]
    return "\n".join([hunk.header, *lines] if hunk.header else lines)


def _fold(title: str, body: str) -> str:
    """A fold, as forges draw it. They read no Markdown in its title."""
    return f"<details><summary>{_AS_HTML.renderInline(title)}</summary>\n\n{body}\n\n</details>"


def _flat(text: str) -> str:
    return re.sub(r"\s+", " ", printable(text))


def _words(text: str) -> str:
    """One line of prose. Code spans that touch would merge, so a space parts them."""
    line = ""
    for piece in pieces(_flat(text)):
        drawn = _code_span(piece.text) if isinstance(piece, Mono) else _escaped(piece)
        line += f" {drawn}" if line.endswith("`") and drawn.startswith("`") else drawn
    return line.strip()


def _escape_line_start(line: str) -> str:
    """Keep a line from opening a heading, a list or a quotation."""
    return _BLOCK_START.sub(r"\1\\", line, count=1)


def _passage(passage: Passage) -> str:
    if isinstance(passage, Items):
        return _list(map(_passage, passage.items), passage.first_number)
    if isinstance(passage, Code):
        return _fence(passage.text, passage.language)
    return "  \n".join(_escape_line_start(_words(line)) for line in passage.lines)


def _list(items: Iterable[str], first_number: int | None = None) -> str:
    lines = []
    for number, item in enumerate(items, first_number or 0):
        marker = "- " if first_number is None else f"{number}. "
        lines.append(marker + re.sub(r"\n(?!\n)", "\n" + " " * len(marker), item))
    return "\n".join(lines)


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in cells)


def _heading(level: int, text: str) -> str:
    return f"{'#' * min(level, 6)} " + re.sub("#$", r"\\#", text)


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def numbered_lines(listing: CodeListing) -> str:
    if listing.first_line is None:
        return "\n".join(listing.lines)
    width = len(str(listing.first_line + len(listing.lines) - 1))
    numbered = enumerate(listing.lines, listing.first_line)
    return "\n".join(f"{'>' if n in listing.marked else ' '} {n:>{width}} | {line}".rstrip() for n, line in numbered)
