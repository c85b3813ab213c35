"""Draws text: spans, paragraphs, lists and tables."""

import re
from collections.abc import Collection
from typing import assert_never

from okstra.report.blocks import (
    Badge,
    BlockQuote,
    Bullets,
    ButtonLink,
    Callout,
    Code,
    CodeListing,
    CommandLine,
    Facts,
    Inline,
    Link,
    Mono,
    Paragraph,
    Ref,
    Span,
    Table,
    Text,
    Verbatim,
)
from okstra.report.html.code import code_lines
from okstra.report.html.tags import Html, joined, tag
from okstra.report.language import Language
from okstra.report.prose import Items, Passage, is_blank, passages, pieces, spaced, text_of
from okstra.text import printable

_ID = re.compile(r"(\b[A-Z]{1,4}-[0-9]+(?![\w-]))", re.ASCII)
_PHONE_COLUMNS = 3
_PHONE_CHARACTERS = 48


class Typesetter:
    """Draws spans and blocks of text in one language. `anchors` are the ids of the page's own cards."""

    def __init__(self, language: Language, anchors: Collection[str], cards_at: str) -> None:
        self.say = language.say
        self.right_to_left = language.direction == "rtl"
        self.anchors = anchors
        self.cards_at = cards_at

    def inline(self, content: Inline) -> Html:
        return joined(part for space, span in spaced(content) for part in (space, self._span(span)))

    def flow(self, content: Inline) -> Html:
        """Like `inline`, but in paragraphs and lists."""
        if isinstance(content, str):
            return joined(map(self._passage, passages(printable(self.say(content)))))
        return tag("p", self.inline(content))

    def _span(self, span: Span) -> Html:
        match span:
            case Mono(text):
                return tag("code", text)
            case Verbatim(text):
                return tag("bdi", self._words(text))
            case Badge(text, tone):
                return tag("span", self.inline(text), class_=f"badge {tone}")
            case Link(text, address):
                return tag("a", text, href=address, dir="auto", class_=isinstance(span, ButtonLink) and "button")
            case Ref(target):
                page = "" if target in self.anchors else self.cards_at or None
                return tag("a", target, class_="id", href=page is not None and f"{page}#{anchor(target)}")
        return self._words(self.say(span))

    def _words(self, text: str) -> Html:
        words = joined(self._span(part) if isinstance(part, Mono) else self._linked(part) for part in pieces(text))
        untranslated = self.right_to_left and text.isascii() and any(map(str.isalpha, text))
        return tag("bdi", words, dir="ltr") if untranslated else words

    def _linked(self, words: str) -> Html:
        """Link each id for which the page has a card."""
        parts = enumerate(_ID.split(words))
        return joined(tag("a", part, href=f"#{part}") if n % 2 and part in self.anchors else part for n, part in parts)

    def _passage(self, passage: Passage) -> Html:
        if isinstance(passage, Items):
            items, first = [tag("li", self._passage(item)) for item in passage.items], passage.first_number
            return tag("ul", *items) if first is None else tag("ol", *items, start=str(first))
        return _code(passage) if isinstance(passage, Code) else tag("p", self._words("\n".join(passage.lines)))

    def block(self, block: Text) -> Html:
        match block:
            case Paragraph(content, quiet):
                return tag("div", self.flow(content), class_="quiet") if quiet else self.flow(content)
            case Callout():
                return self._notice(block)
            case BlockQuote(text):
                return tag("blockquote", tag("bdi", text.strip("\n")), class_="\n" in text.strip() and "lines")
            case Code():
                return _code(block)
            case CommandLine():
                return self._command(block)
            case CodeListing():
                return tag("figure", tag("figcaption", self.inline(block.caption)), code_lines(block), class_="listing")
            case Bullets(items, numbered):
                return tag("ol" if numbered else "ul", *(tag("li", self.flow(i)) for i in items if not is_blank(i)))
            case Facts(rows):
                return tag("dl", *(self._fact(label, value) for label, value in rows if not is_blank(value)))
            case Table():
                return self._table(block)
        assert_never(block)

    def _notice(self, notice: Callout) -> Html:
        items = self.flow(notice.items[0]) if len(notice.items) == 1 else self.block(Bullets(notice.items))
        return tag("div", tag("strong", self.inline(notice.title)), items, class_=f"notice {notice.tone}", role="note")

    def _command(self, command: CommandLine) -> Html:
        label = tag("p", tag("strong", self.inline(command.label)), " ", self.inline(command.reason))
        return tag("div", label, tag("pre", tag("code", command.text)), class_="command")

    def _fact(self, label: str, value: Inline) -> Html:
        return tag("div", tag("dt", self.inline(label)), tag("dd", self.flow(value)))

    def _table(self, table: Table) -> Html:
        """Draw a table. Each cell names its column, since on a phone a wide table becomes a list."""
        labels = [self.say(column) for column in table.columns]
        head = tag("tr", *(tag("th", self.inline(column), scope="col") for column in table.columns))
        rows = [
            tag("tr", *(tag("td", self.flow(cell), data_label=label) for cell, label in zip(row, labels, strict=False)))
            for row in table.rows
        ]
        wide = len(labels) > _PHONE_COLUMNS and _characters_across(table) > _PHONE_CHARACTERS
        return tag("div", tag("table", tag("thead", head), tag("tbody", *rows), class_=wide and "wide"), class_="table")


def anchor(card_id: str) -> str:
    return "-".join(card_id.split())


def _characters_across(table: Table) -> int:
    def length(cell: Inline) -> int:
        return sum(len(text_of(span)) for _, span in spaced(cell))

    return sum(max(map(length, column)) for column in zip(table.columns, *table.rows, strict=False))


def _code(code: Code) -> Html:
    return code_lines(CodeListing((), f".{code.language}", code.text.splitlines()))
