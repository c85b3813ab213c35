"""Reading a brief. Nothing in it is required, and workers get its text whole, whatever is recognised here."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from okstra.model.brief import Brief, BriefItem, Hypothesis
from okstra.run.brief.entries import ITEM_ID, Entry, read_entries, scan
from okstra.run.brief.front_matter import FrontMatter, split_front_matter
from okstra.run.brief.links import read_related, read_tickets
from okstra.run.brief.sections import BriefSection, Topic, split_sections
from okstra.text import counted, digest, one_line

_MOST_WARNINGS = 20
_WIDTH = 120
_TRACEBACK = "Traceback (most recent"
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b")
_LABEL = re.compile(r"(?:title|subject):\s*", re.IGNORECASE)
_PREFIXES = {Topic.EXPECTED_BEHAVIOR: "EB", Topic.PRESERVED_BEHAVIOR: "PB", Topic.EXPECTED_OUTCOME: "EO"}
_ONLY_THE_USERS = (Topic.TICKETS, Topic.RELATED, Topic.CONFIRMATIONS)
_MARKER = re.compile(r"\b(?:(intent)[-_ ]check|conversion[-_ ]block)[*_`]{0,2}:[*_`]{0,2}", re.IGNORECASE)
_CONFIRMED = re.compile(r"\[confirmed\b", re.IGNORECASE)
_OF_THE_FORM = re.compile(r"\s*[-*] \[[ xX]\] |_No response_$")
_SCOPE = re.compile(r"\bscope\b", re.IGNORECASE)
_WITHHELD = re.compile(
    r"(?:\bnot|n[’']t|\bnever|\bto be|\bplease|\bneeds?)\W+(?:\w+\W+){0,2}(?:confirm|agree|approv|settl|decid|final)"
    r"|\b(?:un(?:confirmed|clear|known|decided)|pending|awaiting|tbd|todo|rejected|still open)\b"
    r"|(?:\?|[:?]\W*(?:no|false|not yet|open))\W*$",
    re.IGNORECASE,
)


def parse_brief(text: str) -> Brief:
    warnings: list[str] = []
    front, body = split_front_matter(text, warnings)
    is_imported = bool(front.first("imported-from"))  # whoever wrote it does not speak for the user
    sections = [each for each in split_sections(scan(body)) if not (is_imported and each.topic in _ONLY_THE_USERS)]
    title = _title(front.first("title"), sections)
    task_id = front.first("task-id", "id")
    tickets = read_tickets([*front.all("tickets", "ticket", "ticket-id"), *_values(sections, Topic.TICKETS)], title)
    related = read_related(front, _values(sections, Topic.RELATED), [*filter(None, [task_id]), *tickets], warnings)
    items = _items(sections, warnings)
    return Brief(
        text=text,
        title=title,
        sha256=digest(text),
        task_id=task_id,
        task_group=front.first("task-group", "group"),
        task_type=front.first("task-type"),
        tickets=tickets,
        items=items,
        expected_state=_values(sections, Topic.EXPECTED_STATE),
        related=related,
        confirmations=[entry.text for entry in _entries(sections, Topic.CONFIRMATIONS) if not entry.unticked],
        hypotheses=[] if is_imported else _hypotheses(sections),
        scope=front.all("scope"),
        lenses=[name for text in front.all("lenses") for name in text.replace(",", " ").split() if name != "and"],
        max_candidates=_count(front, "max-candidates", warnings),
        warnings=_capped(warnings),
    )


def likeness(earlier: str, later: str) -> float:
    """The share of their answers that two texts on one form have in common, from 0 to 1.

    A form opens with one of its questions. Under a title, which outranks what follows, any text is the same brief.
    """
    before, after = (split_sections(scan(split_front_matter(text, [])[1])) for text in (earlier, later))
    ranks = [each.heading.rank for each in after if each.heading]
    if not ranks or all(ranks[0] < rank for rank in ranks[1:]):
        return 1
    old, new = _word_pairs(before), _word_pairs(after)
    return len(old & new) / min(len(old), len(new)) if old and new else 1


def _word_pairs(sections: Sequence[BriefSection]) -> set[tuple[str, str]]:
    """Those of the answers. The headings, the boxes to tick and GitHub's word for a blank come with the form."""
    lines = (line.text for section in sections for line in section.lines if not _OF_THE_FORM.match(line.text))
    return {pair for line in lines for pair in pairwise(["", *line.split()])}


def _entries(sections: Sequence[BriefSection], topic: Topic, *, one_per_line: bool = False) -> list[Entry]:
    chosen = (section for section in sections if section.topic is topic)
    return [entry for section in chosen for entry in read_entries(section.lines, one_per_line=one_per_line)]


def _values(sections: Sequence[BriefSection], topic: Topic) -> list[str]:
    return [entry.text for entry in _entries(sections, topic, one_per_line=True)]


def _count(front: FrontMatter, key: str, warnings: list[str]) -> int | None:
    given = front.first(key)
    if given and not re.fullmatch(r"[1-9]\d?", given):
        warnings.append(f"{key} must be a number from 1 to 99, so “{one_line(given, 20)}” is ignored.")
        return None
    return int(given) if given else None


def _capped(warnings: list[str]) -> list[str]:
    more = len(warnings) - _MOST_WARNINGS
    return [*warnings[:_MOST_WARNINGS], f"And {counted(more, 'more warning')}."] if more > 0 else warnings


def _title(given: str | None, sections: Sequence[BriefSection]) -> str:
    title = given or next(filter(None, map(_opening, sections)), "")
    if title.startswith(_TRACEBACK):  # Python says what went wrong last
        raised = [line.text for section in sections for line in section.lines if _EXCEPTION.match(line.text)]
        title = raised[-1] if raised else title
    return one_line(_LABEL.sub("", title, count=1) if _LABEL.match(title) else title, _WIDTH)


def _opening(section: BriefSection) -> str:
    if section.heading and (section.topic is None or section.heading.text.startswith(_TRACEBACK)):
        return section.heading.text
    if section.topic in (Topic.TICKETS, Topic.RELATED):
        return ""
    lines = [line for line in section.lines if line.text][:20]
    if lines and lines[0].text.endswith(":"):
        return lines[0].text.strip(": ")
    return next((entry.text for entry in read_entries(lines, one_per_line=True)), "")


class _WrittenItem(NamedTuple):
    prefix: str
    id: str | None
    text: str


def _items(sections: Sequence[BriefSection], warnings: list[str]) -> list[BriefItem]:
    written = [item for section in sections if section.topic in _PREFIXES for item in _listed(section)]
    written += _unlisted_items(sections, {item.id for item in written})
    taken = {item.id for item in written}
    free = {prefix: _free_ids(prefix, taken) for prefix in _PREFIXES.values()}
    items: dict[str, BriefItem] = {}
    for prefix, given, text in dict.fromkeys(written):
        item_id = given if given and given not in items else next(free[prefix])
        if given and item_id != given:
            warnings.append(f"{given} is used more than once; a later one is read as {item_id}.")
        items[item_id] = BriefItem(id=item_id, text=text)
    return list(items.values())


def _listed(section: BriefSection) -> Iterator[_WrittenItem]:
    assert section.topic
    for entry in read_entries(section.lines):
        item = _numbered(entry.text) or _WrittenItem(_PREFIXES[section.topic], None, entry.text)
        if item.text:
            yield item


def _unlisted_items(sections: Sequence[BriefSection], listed: set[str | None]) -> Iterator[_WrittenItem]:
    """Items such as `EB-001: …` that stand under no heading of theirs. A mere mention of an id is not one."""
    for section in sections:
        prose = [line for line in section.lines if not line.is_code]
        is_narrative = section.topic in (None, Topic.BACKGROUND, Topic.SYMPTOM)
        if is_narrative and any(ITEM_ID.search(line.text) for line in prose):
            found = (_numbered(entry.text) for entry in read_entries(prose))
            yield from (item for item in found if item and item.text and item.id not in listed)


def _numbered(text: str) -> _WrittenItem | None:
    if not (found := ITEM_ID.match(text)):
        return None
    prefix = found[1].upper()
    return _WrittenItem(prefix, _id(prefix, int(found[2])), text[found.end() :])


def _free_ids(prefix: str, taken: set[str | None]) -> Iterator[str]:
    return (item_id for number in count(1) if (item_id := _id(prefix, number)) not in taken)


def _id(prefix: str, number: int) -> str:
    return f"{prefix}-{number:03}"


def _hypotheses(sections: Sequence[BriefSection]) -> list[Hypothesis]:
    found = []
    for section in sections:
        prose = [line for line in section.lines if not line.is_code]
        if any(_MARKER.search(line.text) for line in prose):
            found += [hypothesis for entry in read_entries(prose) for hypothesis in _unconfirmed_in(entry.text)]
    return list(dict.fromkeys(found))


def _unconfirmed_in(entry: str) -> Iterator[Hypothesis]:
    lead_in, *rest = _MARKER.split(entry)
    for index, (is_intent, text) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
        confirmed = _CONFIRMED.search(text) or (index == 0 and _CONFIRMED.search(lead_in))
        if text.strip() and not (is_intent and confirmed):
            yield Hypothesis(kind="intent-check" if is_intent else "conversion-block", text=text.strip(" -"))


def confirms_scope(brief: Brief) -> bool:
    """Whether the reporter confirmed the scope: some entry is about it, and none of those holds back."""
    about = [entry for entry in brief.confirmations if _SCOPE.search(entry.lower().replace("out of scope", ""))]
    return bool(about) and not any(_WITHHELD.search(entry) for entry in about)
