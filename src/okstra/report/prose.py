"""The little structure that prose may have: paragraphs, plain lists, fenced code and `backticks`.

Everything else that looks like markup is text. Both renderers read prose through this module, so they agree on it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from okstra.report.blocks import (
    Bars,
    Block,
    BlockQuote,
    Bullets,
    Callout,
    Code,
    CommandLine,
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

_FENCE = re.compile(r"(`{3,}) *([\w+#-]*)")
_ITEM = re.compile(r" ?(?:[-*•]|(\d{1,3})[.)]) +(\S.*)")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,2})(?!`)([^\n]{1,400}?)(?<!`)\1(?!`)")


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
    found: list[Passage] = []
    lines, after_gap = iter(text.splitlines()), True
    for line in lines:
        if fence := _FENCE.fullmatch(line.strip()):
            found.append(_fenced(fence, lines))
        elif item := _ITEM.fullmatch(line):
            _add_item(found, item)
        elif line.strip():
            _add_line(found, line, after_gap)
        after_gap = not line.strip()
    return found


def _fenced(opening: re.Match[str], lines: Iterator[str]) -> Code:
    return Code("\n".join(takewhile(lambda line: line.strip() != opening[1], lines)), opening[2])


def _add_item(found: list[Passage], item: re.Match[str]) -> None:
    number = int(item[1]) if item[1] else None
    last = found[-1] if found else None
    if not (isinstance(last, Items) and (last.first_number is None) == (number is None)):
        found.append(last := Items(number))
    last.items.append(LineBlock([item[2].strip()]))


def _add_line(found: list[Passage], line: str, after_gap: bool) -> None:
    last = found[-1] if found else None
    if isinstance(last, Items) and line[0].isspace():
        last.items[-1].lines.append(line.strip())
    elif isinstance(last, LineBlock) and not after_gap:
        last.lines.append(line.strip())
    else:
        found.append(LineBlock([line.strip()]))


def pieces(text: str) -> Iterator[str | Mono]:
    """Words and the code among them."""
    position = 0
    for span in _CODE_SPAN.finditer(text):
        if code := span[2].strip():
            yield text[position : span.start()]
            yield Mono(code)
            position = span.end()
    yield text[position:]


def spaced(content: Inline) -> Iterator[tuple[str, Span]]:
    """Each span that has something to show, with what goes before it."""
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
    """Those with anything to show, so that sections can be described without conditions."""
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: Block) -> bool:
    match block:
        case Paragraph(content) | BlockQuote(content) | Code(content) | CommandLine(text=content):
            return is_blank(content)
        case Bullets(items) | Callout(items=items):
            return all(is_blank(item) for item in items)
        case Facts(rows):
            return all(is_blank(value) for _, value in rows)
        case Table(rows=parts) | Graph(nodes=parts) | Bars(bars=parts):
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
