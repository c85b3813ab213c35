"""Which blocks have anything to show, so that sections can be described without conditions."""

from collections.abc import Iterator, Sequence

from okstra.model import blocks as b
from okstra.report.prose import is_blank


def shown(blocks: Sequence[b.Block]) -> list[b.Block]:
    return [block for block in blocks if not _is_empty(block)]


def _is_empty(block: b.Block) -> bool:
    match block:
        case b.Paragraph(content) | b.Quote(content) | b.Code(content) | b.Command(text=content):
            return is_blank(content)
        case b.Bullets(items) | b.Notice(items=items):
            return all(is_blank(item) for item in items)
        case b.Facts(rows):
            return all(is_blank(value) for _, value in rows)
        case b.Table(rows=parts) | b.Graph(nodes=parts) | b.Bars(bars=parts):
            return not parts
        case b.Section(blocks=inner) | b.Form(blocks=inner):
            return all(_is_empty(each) for each in inner)
    return False


def walk(blocks: Sequence[b.Block]) -> Iterator[b.Block]:
    for block in blocks:
        yield block
        yield from walk(getattr(block, "blocks", ()))
