"""Draws the frame of a page, and the blocks that hold other blocks: sections, cards and remarks."""

from collections.abc import Sequence

from okstra.report.blocks import (
    Action,
    ApprovalForm,
    Bars,
    Block,
    Card,
    Counts,
    Diff,
    Document,
    Field,
    Form,
    Graph,
    Mono,
    Ref,
    Remark,
    Section,
    Verbatim,
)
from okstra.report.html.code import diff_lines
from okstra.report.html.figures import figure
from okstra.report.html.forms import action, field, form
from okstra.report.html.tags import Html, joined, tag
from okstra.report.html.text import Typesetter, anchor
from okstra.report.language import Language
from okstra.report.prose import shown, walk
from okstra.report.sections.questions import approval
from okstra.text import one_line

_LONG_HEADLINE = 130


class Page:
    """Draws the body of a document's page."""

    def __init__(self, document: Document, language: Language, post_to: str) -> None:
        everything = list(walk(shown([*document.opening, *document.body])))
        cards = {block.id for block in everything if isinstance(block, Card)}
        self.document = document
        self.post_to = post_to
        self.text = Typesetter(language, cards, document.cards_at)
        self.has_forms = any(isinstance(block, Form | ApprovalForm) and shown([block]) for block in everything)

    def title(self) -> str:
        return f"{self.text.say(self.document.kind)}: {one_line(self.document.subject or self.document.task_key, 80)}"

    def body(self) -> Html:
        parts = {f"part-{number}": block for number, block in enumerate(shown(self.document.body), 1)}
        main = tag("main", self._opening(), *(self._block(block, 2, name) for name, block in parts.items()))
        links = [
            tag("a", self.text.say(block.title).replace("`", ""), href=f"#{name}", class_=block.folded and "folded")
            for name, block in parts.items()
            if isinstance(block, Section)
        ]
        return joined(
            [self._masthead(), main, tag("nav", *links), tag("footer", self.text.inline(self.document.colophon))]
        )

    def _masthead(self) -> Html:
        page = self.document
        kind = tag("p", tag("strong", "Okstra"), " ", self.text.inline(page.kind))
        return tag("header", kind, tag("p", self.text.inline([Mono(page.task_key), Verbatim(page.date)])))

    def _opening(self) -> Html:
        page = self.document
        return tag(
            "section",
            tag("p", self.text.inline(Verbatim(page.subject)), class_="subject") if page.subject else "",
            tag("h1", self.text.inline(page.headline), class_=len(page.headline) > _LONG_HEADLINE and "long"),
            tag("p", self.text.inline(page.badges), class_="labels"),
            self._blocks(page.opening, 2),
            class_="opening",
        )

    def _blocks(self, blocks: Sequence[Block], level: int) -> Html:
        return joined(self._block(block, level) for block in shown(blocks))

    def _block(self, block: Block, level: int, name: str = "") -> Html:
        match block:
            case Section():
                return self._section(block, level, name)
            case Card():
                return self._card(block, level)
            case Diff():
                return self._diff(block)
            case Remark(speaker, blocks, tone):
                who = tag("p", self.text.inline(speaker), class_="speaker")
                return tag("div", who, self._blocks(blocks, level + 1), class_=f"remark {tone}")
            case ApprovalForm():
                return self._block(approval(block, self.document.task_key), level)
            case Form(blocks):
                return form(block, self._blocks(blocks, level), self.document.task_key, self.post_to, self.text)
            case Action():
                return action(block, self.text)
            case Field():
                return field(block, self.text)
            case Counts() | Graph() | Bars():
                return figure(block, self.text)
        return self.text.block(block)

    def _heading(self, title: str, level: int) -> Html:
        return tag(f"h{min(level, 6)}", self.text.inline(title))

    def _section(self, section: Section, level: int, name: str) -> Html:
        heading, inner = self._heading(section.title, level), self._blocks(section.blocks, level + 1)
        if section.folded:
            return tag("details", tag("summary", heading), inner, id=name)
        return tag("section", heading, inner, id=name)

    def _diff(self, diff: Diff) -> Html:
        caption, parts = self.text.inline(diff.caption), []
        for lines, notes in diff_lines(diff):
            parts += [lines, *(tag("p", self.text.inline(note.content), role="note") for note in notes)]
        if not parts:
            return tag("div", tag("p", caption), class_="diff")
        return tag("details", tag("summary", tag("span", caption)), *parts, class_="diff", open=not diff.folded)

    def _card(self, card: Card, level: int) -> Html:
        labels = self.text.inline([Ref(card.id) if card.id else "", *card.badges])
        head = tag("header", self._heading(card.title, level), tag("p", labels, class_="labels") if labels else "")
        return tag("article", head, self._blocks(card.blocks, level + 1), id=anchor(card.id), class_=card.tone)
