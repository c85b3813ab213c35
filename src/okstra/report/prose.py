"""The little structure that prose may have: paragraphs, plain lists, fenced code and `backticks`.

Everything else that looks like markup is text. Both renderers read prose through this module, so they agree on it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it import MarkdownIt, rules_block
from markdown_it.token import Token

from okstra.model.markdown import block_parser, only_at, replace_rule
from okstra.report.blocks import (
    Bars,
    Block,
    BlockQuote,
    Bullets,
    Callout,
    Code,
    CommandLine,
    Counts,
    Facts,
    Form,
    Graph,
    Inline,
    Mono,
    Node,
    Paragraph,
    Ref,
    Section,
    Span,
    Table,
    Verbatim,
)

_BLOCKS = block_parser("fence", "list")
# Nothing that opens a block is shown, so the `~~~^^` of a traceback and the `+` of a diff must not open one.
replace_rule(_BLOCKS, "fence", only_at(r"`{3,} *[\w+#-]*\s*$", rules_block.fence))
replace_rule(_BLOCKS, "list", only_at(r"(?:[-*]|\d{1,3}[.)]) +\S", rules_block.list_block))
_CODE_SPANS = MarkdownIt("zero").enable("backticks").disable("normalize")


@dataclass
class LineBlock:
    """A paragraph. Its line breaks are meant, as in a stack trace."""

    lines: list[str]


@dataclass
class Items:
    first_number: int | None
    items: list[LineBlock] = field(default_factory=list)


Passage = LineBlock | Items | Code


def passages(text: str) -> list[Passage]:
    """Split prose into paragraphs, lists and code. A nested list stays text within its item."""
    lines = text.splitlines()
    starts = [(token.map[0], token) for token in _BLOCKS.parse("\n".join(lines)) if token.map and _is_shown(token)]
    found: list[Passage] = []
    for (start, token), (end, _) in pairwise([*starts, (len(lines), None)]):
        assert token and token.map
        if token.type == "list_item_open":
            item = _paragraph(lines[start:end])
            if item.lines:
                item.lines[0] = item.lines[0].removeprefix(token.info + token.markup).lstrip()
                _add_item(found, item, int(token.info) if token.info else None)
            continue
        if token.type == "fence":
            found.append(Code(token.content.removesuffix("\n"), token.info.strip()))
            start = token.map[1]
        if (paragraph := _paragraph(lines[start:end])).lines:
            found.append(paragraph)
    return found


def _is_shown(token: Token) -> bool:
    return token.type == "fence" or (token.type, token.level) in (("paragraph_open", 0), ("list_item_open", 1))


def _paragraph(lines: Sequence[str]) -> LineBlock:
    return LineBlock([line.strip() for line in lines if line.strip()])


def _add_item(found: list[Passage], item: LineBlock, number: int | None) -> None:
    last = found[-1] if found else None
    if not (isinstance(last, Items) and (last.first_number is None) == (number is None)):
        found.append(last := Items(number))
    last.items.append(item)


def pieces(text: str) -> Iterator[str | Mono]:
    """Split prose into words and the code spans among them. No span runs over a line break."""
    words = ""
    for line in text.splitlines(keepends=True):
        if "`" not in line:  # most lines, and the parser is slow to say so
            words += line
            continue
        for token in _CODE_SPANS.parseInline(line)[0].children or []:
            if token.type == "code_inline" and token.content.strip():
                yield from (words, Mono(token.content.strip()))
                words = ""
            else:
                words += token.markup + token.content + token.markup
    yield words


def spaced(content: Inline) -> Iterator[tuple[str, Span]]:
    """Pair each span that has something to show with the separator that goes before it."""
    previous: Span | None = None
    for given in [content] if isinstance(content, Span) else content:
        span = given.strip() if isinstance(given, str) else given
        if not text_of(span):
            continue
        yield _between(previous, span), span
        previous = span


def text_of(span: Span) -> str:
    return span if isinstance(span, str) else span.id if isinstance(span, Ref) else span.text


def _between(previous: Span | None, span: Span) -> str:
    if isinstance(previous, Ref) and isinstance(span, Ref):
        return ", "
    opens = previous is None or (isinstance(previous, str) and previous.endswith(("(", "[")))
    closes = isinstance(span, str) and re.match(r"[,.;:)\]](?!\w)", span)
    return "" if opens or closes else " "


def is_blank(content: Inline) -> bool:
    return next(spaced(content), None) is None


def shown(blocks: Sequence[Block]) -> list[Block]:
    """Keep the blocks with anything to show, so that sections can be described without conditions."""
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: Block) -> bool:
    match block:
        case Paragraph(content) | BlockQuote(content) | Code(content) | CommandLine(text=content):
            return is_blank(content)
        case Bullets(items) | Callout(items=items):
            return all(is_blank(item) for item in items)
        case Facts(rows):
            return all(is_blank(value) for _, value in rows)
        case Table(rows=parts) | Graph(nodes=parts) | Bars(bars=parts) | Counts(counts=parts):
            return not parts
        case Section(blocks=inner) | Form(blocks=inner):
            return all(_is_empty(each) for each in inner)
    return False


def walk(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        yield from walk(getattr(block, "blocks", ()))


def leads_to(node: Node, graph: Graph) -> list[Span]:
    """A node's edges in words. They are no links, which a keyboard would have to pass where they are hidden."""
    ends = {end for start, end in graph.edges if start == node.id}
    later = [each.name or Mono(each.id) for each in graph.nodes if each.id in ends]
    return [Verbatim("→"), *later] if later else []


def node_line(node: Node, graph: Graph) -> list[Span]:
    label = [span for _, span in spaced(node.label)]
    return [node.shown_id, ":", *label, *leads_to(node, graph)]
