"""The page and the blocks that hold other blocks."""

from collections.abc import Sequence

from okstra.model import blocks as b
from okstra.report.html import forms
from okstra.report.html.figures import figure
from okstra.report.html.tags import Html, joined, tag
from okstra.report.html.text import Typesetter, anchor
from okstra.report.language import Language
from okstra.report.outline import shown, walk
from okstra.report.sections.questions import approval
from okstra.rules.text import one_line

_LONG_HEADLINE = 130


class Page:
    def __init__(self, document: b.Document, language: Language, post_to: str) -> None:
        everything = list(walk(shown([*document.opening, *document.body])))
        self.document = document
        self.post_to = post_to
        self.text = Typesetter(language, {block.id for block in everything if isinstance(block, b.Card)})
        self.has_forms = any(isinstance(block, b.Form | b.ApprovalForm) and shown([block]) for block in everything)

    def title(self) -> str:
        return f"{self.text.say(self.document.kind)}: {one_line(self.document.subject or self.document.task_key, 80)}"

    def body(self) -> Html:
        parts = {f"part-{number}": block for number, block in enumerate(shown(self.document.body), 1)}
        main = tag("main", self._opening(), *(self._block(block, 2, name) for name, block in parts.items()))
        links = [
            tag("a", self.text.say(block.title).replace("`", ""), href=f"#{name}", class_=block.folded and "folded")
            for name, block in parts.items()
            if isinstance(block, b.Section)
        ]
        return joined(
            [self._masthead(), main, tag("nav", *links), tag("footer", self.text.inline(self.document.colophon))]
        )

    def _masthead(self) -> Html:
        page = self.document
        kind = tag("p", tag("strong", "Okstra"), " ", self.text.inline(page.kind))
        return tag("header", kind, tag("p", self.text.inline([b.Mono(page.task_key), b.Verbatim(page.date)])))

    def _opening(self) -> Html:
        page = self.document
        return tag(
            "section",
            tag("p", self.text.inline(b.Verbatim(page.subject)), class_="subject") if page.subject else "",
            tag("h1", self.text.inline(page.headline), class_=len(page.headline) > _LONG_HEADLINE and "long"),
            tag("p", self.text.inline(page.badges), class_="labels"),
            self._blocks(page.opening, 2),
            class_="opening",
        )

    def _blocks(self, blocks: Sequence[b.Block], level: int) -> Html:
        return joined(self._block(block, level) for block in shown(blocks))

    def _block(self, block: b.Block, level: int, name: str = "") -> Html:
        match block:
            case b.Section():
                return self._section(block, level, name)
            case b.Card():
                return self._card(block, level)
            case b.Remark(speaker, blocks, tone):
                who = tag("p", self.text.inline(speaker), class_="speaker")
                return tag("div", who, self._blocks(blocks, level + 1), class_=f"remark {tone}")
            case b.ApprovalForm():
                return self._block(approval(block, self.document.task_key), level)
            case b.Form(blocks):
                return forms.form(block, self._blocks(blocks, level), self.document.task_key, self.post_to, self.text)
            case b.Field():
                return forms.field(block, self.text)
            case b.Tally() | b.Graph() | b.Bars():
                return figure(block, self.text)
        return self.text.block(block)

    def _heading(self, title: str, level: int) -> Html:
        return tag(f"h{min(level, 6)}", self.text.inline(title))

    def _section(self, section: b.Section, level: int, name: str) -> Html:
        heading, inner = self._heading(section.title, level), self._blocks(section.blocks, level + 1)
        if section.folded:
            return tag("details", tag("summary", heading), inner, id=name)
        return tag("section", heading, inner, id=name)

    def _card(self, card: b.Card, level: int) -> Html:
        labels = self.text.inline([b.Ref(card.id) if card.id else "", *card.badges])
        head = tag("header", self._heading(card.title, level), tag("p", labels, class_="labels") if labels else "")
        return tag("article", head, self._blocks(card.blocks, level + 1), id=anchor(card.id), class_=card.tone)
