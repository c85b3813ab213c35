"""Draws the blocks that a finding is made of at the terminal. Nothing is folded, and code is never wrapped."""

from collections.abc import Sequence

from okstra.cli.output import say, say_wrapped
from okstra.report.blocks import (
    Badge,
    Block,
    Callout,
    Card,
    Code,
    CodeListing,
    Diff,
    Inline,
    Paragraph,
    Remark,
    Section,
)
from okstra.report.markdown import draw_blocks, numbered_lines
from okstra.report.prose import Items, passages, shown, spaced, text_of

_STEP = "  "
_LINE_TONES = {"+": "good", "-": "bad"}


def say_blocks(blocks: Sequence[Block], indent: str = "") -> None:
    for number, block in enumerate(shown(blocks)):
        if number and not (indent and isinstance(block, Paragraph)):
            say()
        _say_block(block, indent)


def _say_block(block: Block, indent: str) -> None:
    inner = indent + _STEP
    match block:
        case Card(title, blocks, card_id, badges):
            say_wrapped(title, first=f"{indent}{card_id}  ", bold=True)
            under = " " * len(f"{indent}{card_id}  ")
            say_wrapped(", ".join(badge.text for badge in badges), first=under, tone=badges[0].tone)
            say_blocks(blocks, under if len(blocks) == 1 else inner)
        case Section(title, blocks):
            say_wrapped(title, first=indent, bold=True)
            say_blocks(blocks, inner)
        case Remark(speaker, blocks, tone):
            say_wrapped(_words(speaker), first=indent, tone=tone, bold=True)
            say_blocks(blocks, inner)
        case Callout(title, items, tone):
            for item in items:
                say_wrapped(f"{title}: {_words(item)}", first=f"{indent}! ", tone=tone)
        case Paragraph(str(text)):
            _say_prose(text, indent)
        case Paragraph(content):
            say_wrapped(_words(content, bracketed=False), first=indent)
        case _:
            _say_verbatim(block, indent)


def _say_verbatim(block: Block, indent: str) -> None:
    match block:
        case Code(text):
            _say_code(text, indent)
        case CodeListing(caption):
            say_wrapped(_words(caption), first=indent)
            _say_code(numbered_lines(block), indent)
        case Diff(caption, hunks=hunks):
            say_wrapped(_words(caption), first=indent)
            for hunk in hunks:
                _say_code(hunk.header, indent)
                for line in hunk.lines:
                    say(f"{indent}{line.sign}{line.text.rstrip()}", tone=_LINE_TONES.get(line.sign, "neutral"))
        case _:
            _say_code(draw_blocks([block]), indent)


def _say_prose(text: str, indent: str) -> None:
    for number, passage in enumerate(passages(text)):
        if number:
            say()
        if isinstance(passage, Code):
            _say_code(passage.text, indent + _STEP)
        elif isinstance(passage, Items):
            for count, item in enumerate(passage.items, passage.first_number or 0):
                marker = "-" if passage.first_number is None else f"{count}."
                say_wrapped("\n".join(item.lines), first=f"{indent}{marker} ")
        else:
            say_wrapped("\n".join(passage.lines), first=indent)


def _say_code(text: str, indent: str) -> None:
    for line in text.splitlines():
        say(f"{indent}{line}".rstrip())


def _words(content: Inline, *, bracketed: bool = True) -> str:
    """Spans as plain text. A badge that follows something stands in brackets, unless it is part of a sentence."""
    return "".join(
        space + (f"[{span.text}]" if bracketed and space and isinstance(span, Badge) else text_of(span))
        for space, span in spaced(content)
    )
