"""Forms. Their controls stay idle until forms.js wakes them; without it, each field shows a command to type."""

from collections.abc import Sequence

from okstra.report.blocks import (
    ApprovalForm,
    Bars,
    Block,
    Card,
    Choice,
    CommandLine,
    Counts,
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
from okstra.report.html.figures import figure
from okstra.report.html.tags import Html, joined, tag
from okstra.report.html.text import Typesetter, anchor
from okstra.report.language import Language
from okstra.report.prose import shown, walk
from okstra.report.sections.questions import approval
from okstra.text import one_line

_LONG_HEADLINE = 130


def form(block: Form, fields: Html, task_key: str, post_to: str, text: Typesetter) -> Html:
    save, send = map(text.inline, (block.save_label, block.send_label))  # one translation has to serve both
    button = tag("button", send if post_to else save)
    saved = CommandLine("Saved. To hand it in, run this with the path of the file:", "okstra answer --file FILE")
    return tag(
        "form",
        fields,
        tag("p", button, tag("button", text.inline("Clear the form"), type="reset"), class_="scripted", hidden=True),
        tag("div", _messages(saved, text), tag("p", data_when="replied", hidden=True), role="status"),
        data_task=task_key,
        data_plan=block.plan_digest,
        data_post=post_to,
    )


def _messages(saved: CommandLine, text: Typesetter) -> Html:
    return tag(
        "div",
        tag("p", text.inline("Choose an option or write an answer first."), data_when="empty", hidden=True),
        tag("p", text.inline("Nothing was sent: okstra could not be reached."), data_when="unsent", hidden=True),
        tag("div", text.block(saved), data_when="saved", hidden=True),
    )


def field(block: Field, text: Typesetter) -> Html:
    """Nothing is chosen in advance: a reply has to be the user's own act."""
    choices = [_choice(choice, block, text) for choice in block.choices]
    words = tag(
        "label",
        text.inline(block.words_label),
        tag("textarea", rows=2, dir="auto"),
        class_="scripted words",
        hidden=True,
    )
    controls = tag("fieldset", *choices, words if block.words_label else "", name=block.name, disabled=True)
    return tag("div", controls, text.block(block.command), class_="field")


def _choice(choice: Choice, within: Field, text: Typesetter) -> Html:
    kind = "checkbox" if within.several else "radio"
    control = tag("input", type=kind, name=within.name, value=choice.id, required=not within.words_label)
    label = tag("span", text.inline([choice.label, *choice.badges]))
    note = tag("small", text.inline(choice.note)) if choice.note else ""
    return tag("label", control, label, " ", tag("code", choice.id), note, class_="choice")


class Page:
    def __init__(self, document: Document, language: Language, post_to: str) -> None:
        everything = list(walk(shown([*document.opening, *document.body])))
        self.document = document
        self.post_to = post_to
        self.text = Typesetter(language, {block.id for block in everything if isinstance(block, Card)})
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
            case Remark(speaker, blocks, tone):
                who = tag("p", self.text.inline(speaker), class_="speaker")
                return tag("div", who, self._blocks(blocks, level + 1), class_=f"remark {tone}")
            case ApprovalForm():
                return self._block(approval(block, self.document.task_key), level)
            case Form(blocks):
                return form(block, self._blocks(blocks, level), self.document.task_key, self.post_to, self.text)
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

    def _card(self, card: Card, level: int) -> Html:
        labels = self.text.inline([Ref(card.id) if card.id else "", *card.badges])
        head = tag("header", self._heading(card.title, level), tag("p", labels, class_="labels") if labels else "")
        return tag("article", head, self._blocks(card.blocks, level + 1), id=anchor(card.id), class_=card.tone)
