"""The numbered items of a brief. Each ends up with an id of its own."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from okstra.model.brief import BriefItem
from okstra.rules.brief.entries import ITEM_ID, read_entries
from okstra.rules.brief.sections import Section, Topic

_PREFIXES = {Topic.EXPECTED_BEHAVIOR: "EB", Topic.PRESERVED_BEHAVIOR: "PB", Topic.EXPECTED_OUTCOME: "EO"}


class _Written(NamedTuple):
    prefix: str
    id: str | None
    text: str


def read_items(sections: Sequence[Section], warnings: list[str]) -> list[BriefItem]:
    written = [item for section in sections if section.topic in _PREFIXES for item in _listed(section)]
    written += _strays(sections, {item.id for item in written})
    taken = {item.id for item in written}
    free = {prefix: _free_ids(prefix, taken) for prefix in _PREFIXES.values()}
    items: dict[str, BriefItem] = {}
    for prefix, given, text in dict.fromkeys(written):
        item_id = given if given and given not in items else next(free[prefix])
        if given and item_id != given:
            warnings.append(f"{given} is used more than once; a later one is read as {item_id}.")
        items[item_id] = BriefItem(id=item_id, text=text)
    return list(items.values())


def _listed(section: Section) -> Iterator[_Written]:
    assert section.topic
    for entry in read_entries(section.lines):
        item = _numbered(entry.text) or _Written(_PREFIXES[section.topic], None, entry.text)
        if item.text:
            yield item


def _strays(sections: Sequence[Section], listed: set[str | None]) -> Iterator[_Written]:
    """Items such as `EB-001: …` that stand under no heading of theirs. A mere mention of an id is not one."""
    for section in sections:
        prose = [line for line in section.lines if not line.is_code]
        is_narrative = section.topic in (None, Topic.BACKGROUND, Topic.SYMPTOM)
        if is_narrative and any(ITEM_ID.search(line.text) for line in prose):
            found = (_numbered(entry.text) for entry in read_entries(prose))
            yield from (item for item in found if item and item.text and item.id not in listed)


def _numbered(text: str) -> _Written | None:
    if not (found := ITEM_ID.match(text)):
        return None
    prefix = found[1].upper()
    return _Written(prefix, _id(prefix, int(found[2])), text[found.end() :])


def _free_ids(prefix: str, taken: set[str | None]) -> Iterator[str]:
    return (item_id for number in count(1) if (item_id := _id(prefix, number)) not in taken)


def _id(prefix: str, number: int) -> str:
    return f"{prefix}-{number:03}"
