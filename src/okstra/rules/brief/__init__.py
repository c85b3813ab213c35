"""Reading a brief. Nothing in it is required, and workers get its text whole, whatever is recognised here."""

import re
from collections.abc import Sequence

from okstra.model.brief import Brief
from okstra.rules.brief.entries import Entry, read_entries
from okstra.rules.brief.front_matter import FrontMatter, split_front_matter
from okstra.rules.brief.hypotheses import read_hypotheses
from okstra.rules.brief.items import read_items
from okstra.rules.brief.lines import scan
from okstra.rules.brief.links import read_related, read_tickets
from okstra.rules.brief.sections import Section, Topic, split_sections
from okstra.rules.brief.title import read_title
from okstra.rules.text import counted, digest, one_line

_MOST_WARNINGS = 20


def parse_brief(text: str) -> Brief:
    warnings: list[str] = []
    front, body = split_front_matter(text, warnings)
    sections = split_sections(list(scan(body)))
    title = read_title(front.first("title"), sections)
    task_id = front.first("task-id", "id")
    tickets = read_tickets([*front.all("tickets", "ticket", "ticket-id"), *_values(sections, Topic.TICKETS)], title)
    related = read_related(front, _values(sections, Topic.RELATED), [*filter(None, [task_id]), *tickets], warnings)
    items = read_items(sections, warnings)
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
        hypotheses=read_hypotheses(sections),
        scope=front.all("scope"),
        lenses=[name for text in front.all("lenses") for name in text.replace(",", " ").split() if name != "and"],
        max_candidates=_count(front, "max-candidates", warnings),
        warnings=_capped(warnings),
    )


def _entries(sections: Sequence[Section], topic: Topic, *, one_per_line: bool = False) -> list[Entry]:
    chosen = (section for section in sections if section.topic is topic)
    return [entry for section in chosen for entry in read_entries(section.lines, one_per_line=one_per_line)]


def _values(sections: Sequence[Section], topic: Topic) -> list[str]:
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
