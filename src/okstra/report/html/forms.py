"""Draws forms. Their controls stay disabled until forms.js runs; without it, each field shows a command to type."""

from okstra.report.blocks import Action, Choice, CommandLine, Field, Form, Input
from okstra.report.html.tags import Html, joined, tag
from okstra.report.html.text import Typesetter


def form(block: Form, fields: Html, task_key: str, post_to: str, text: Typesetter) -> Html:
    save, send = map(text.inline, (block.save_label, block.send_label))  # one translation has to serve both
    button = tag("button", send if post_to else save)
    saved = CommandLine("Saved. To hand it in, run this with the path of the file:", "okstra answer --file FILE")
    return tag(
        "form",
        fields,
        tag("p", button, tag("button", text.inline("Clear the form"), type="reset"), class_="scripted", hidden=True),
        tag("div", _messages(saved, text), role="status"),
        data_task=task_key,
        data_plan=block.plan_digest,
    )


def _messages(saved: CommandLine, text: Typesetter) -> Html:
    return tag(
        "div",
        tag("p", text.inline("Choose an option or write an answer first."), data_when="empty", hidden=True),
        tag("div", text.block(saved), data_when="saved", hidden=True),
    )


def action(block: Action, text: Typesetter) -> Html:
    """Draw an action. Its first button fetches the calls that it would make, and only the one under those acts."""
    folded, label = bool(block.inputs and block.finding), text.inline(block.label)
    choice = tag("p", tag("button", "Go ahead", name="confirm"), tag("button", "Not now", type="reset"))
    drawn = tag(
        "form",
        *(_input(each, text) for each in block.inputs),
        tag("button", "Continue…" if folded else joined([label, "…"]), class_=not block.awaited and "plain"),
        tag("div", tag("div", tag("pre"), choice, class_="calls", hidden=True), role="status"),
        class_="action",
        title=block.text,
        data_verb=block.verb,
        data_finding=block.finding,
        data_seen=block.seen,
    )
    return tag("details", tag("summary", label, "…"), drawn, class_="action") if folded else drawn


def _input(block: Input, text: Typesetter) -> Html:
    words = tag("textarea", name=block.name, rows=2, dir="auto", required=True)
    number = tag("input", name=block.name, type="number", step="any", value=block.number, required=True)
    return tag("label", text.inline(block.label), words if block.number is None else number, class_="words")


def field(block: Field, text: Typesetter) -> Html:
    """Draw one field, with nothing chosen in advance: a reply has to be the user's own act."""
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
