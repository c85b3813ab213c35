"""What a brief points to: its tickets and the tasks related to it."""

import re
from collections.abc import Collection, Iterable, Iterator

from okstra.model.brief import RelatedTask, Relation
from okstra.model.words import folded
from okstra.run.brief.front_matter import FrontMatter
from okstra.text import one_line

_MARKDOWN_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_SEPARATOR = re.compile(r"[,;]|\band\b")
_DECORATION = "*_`\"'“”[]()<>:.|"
_TICKET = re.compile(r"[A-Za-z][A-Za-z\d_]*-\d+|#\d+")
_TICKET_IN_TITLE = re.compile(r"\[?(?!(?:UTF|SHA|ISO|RFC|AES|GPT|HTTP|TLS|EB|EO|PB)-)([A-Z][A-Z\d]+-\d+)(?:[\]:]|\s|$)")
_RELATIONS: dict[Relation, str] = {
    "depends-on": r"depends[-_ ]?on|blocked[-_ ]by|requires",
    "blocks": r"blocks",
    "parent": r"parent(?:[-_ ]task)?(?![-_ ]of)|child[-_ ]of",
    "follow-up": r"follow[-_ ]?ups?(?:[-_ ](?:of|to))?",
}
_RELATION = re.compile(rf"(?<![\w-])(?:{'|'.join(f'({words})' for words in _RELATIONS.values())})(?![\w-]*\w)", re.I)
_INVERSE: dict[Relation, Relation] = {"depends-on": "blocks", "blocks": "depends-on"}


def read_tickets(listed: Iterable[str], title: str) -> list[str]:
    tickets = [ticket for text in listed for ticket in _names(text)]
    if not tickets and (leading := _TICKET_IN_TITLE.match(title)):
        return [leading[1]]
    return list({ticket.casefold(): ticket for ticket in tickets}.values())


def read_related(
    front: FrontMatter, entries: Iterable[str], own: Collection[str], warnings: list[str]
) -> list[RelatedTask]:
    related = [
        RelatedTask(relation=relation, task=task)
        for relation in _RELATIONS
        for text in front.all(relation)
        for task in _names(text)
    ]
    own_names = {folded(name) for name in own}
    for entry in entries:
        found = _edges(entry, own_names)
        related += found
        if not found:
            warnings.append(f'"{one_line(entry, 60)}" names no relation of this task, such as `depends-on: dev-12`.')
    return list(dict.fromkeys(related))


def _edges(entry: str, own: set[str]) -> list[RelatedTask]:
    """Reads `depends-on: a, b`, `a (parent)`, and `a blocks b` where one of the two is this task."""
    if not (word := _RELATION.search(entry)):
        return []
    relation = list(_RELATIONS)[(word.lastindex or 1) - 1]
    before, after = list(_names(entry[: word.start()])), list(_names(entry[word.end() :]))
    if own.intersection(map(folded, after)) and before and relation in _INVERSE:
        return [RelatedTask(relation=_INVERSE[relation], task=task) for task in before]
    if own and after and before and not own.intersection(map(folded, before)) and _TICKET.fullmatch(before[0]):
        return []
    return [RelatedTask(relation=relation, task=task) for task in after or before]


def _names(text: str) -> Iterator[str]:
    """The names in a list such as `DEV-1, DEV-2 (the importer)`, without the remarks on them."""
    listed, *_ = re.split(r"\s[-–—(|]|(?<=\w): ", _MARKDOWN_LINK.sub(r"\1", text).lstrip(" :*_|>→-"), maxsplit=1)
    for index, part in enumerate(_SEPARATOR.split(listed)):
        words = [name for word in part.split() if (name := _name(word))]
        if words and all(map(_TICKET.fullmatch, words)):
            yield from words
        elif words and (index == 0 or len(words) == 1 or _TICKET.fullmatch(words[0])):
            yield from [] if folded(words[0]) in ("none", "na") else words[:1]


def _name(word: str) -> str:
    word = word.strip(_DECORATION)
    if "://" in word:
        last = word.rstrip("/").rpartition("/")[2]
        return f"#{last}" if last.isdigit() else last
    return word if any(map(str.isalnum, word)) else ""
