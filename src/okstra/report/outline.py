"""What both renderers need to know about blocks."""

from collections.abc import Iterator, Sequence

from okstra.model import blocks as b
from okstra.report.prose import is_blank, spaced


def shown(blocks: Sequence[b.Block]) -> list[b.Block]:
    """Those with anything to show, so that sections can be described without conditions."""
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


def leads_to(node: b.Node, graph: b.Graph) -> list[b.Span]:
    """A node's edges in words. They are no links, which a keyboard would have to pass where they are hidden."""
    ends = {end for start, end in graph.edges if start == node.id}
    later = [each.name or b.Mono(each.id) for each in graph.nodes if each.id in ends]
    return [b.Verbatim("→"), *later] if later else []


def node_line(node: b.Node, graph: b.Graph) -> list[b.Span]:
    label = [span for _, span in spaced(node.label)]
    return [node.shown_id, ":", *label, *leads_to(node, graph)]
