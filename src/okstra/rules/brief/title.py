"""A title for a brief that may not have one."""

import re
from collections.abc import Sequence

from okstra.rules.brief.entries import read_entries
from okstra.rules.brief.sections import Section, Topic
from okstra.rules.text import one_line

_WIDTH = 120
_TRACEBACK = "Traceback (most recent"
_EXCEPTION = re.compile(r"[\w.]*(?:Error|Exception)\b")
_LABEL = re.compile(r"(?:title|subject):\s*", re.IGNORECASE)


def read_title(given: str | None, sections: Sequence[Section]) -> str:
    title = given or next(filter(None, map(_opening, sections)), "")
    if title.startswith(_TRACEBACK):  # Python says what went wrong last
        raised = [line.text for section in sections for line in section.lines if _EXCEPTION.match(line.text)]
        title = raised[-1] if raised else title
    return one_line(_LABEL.sub("", title, count=1) if _LABEL.match(title) else title, _WIDTH)


def _opening(section: Section) -> str:
    if section.heading and (section.topic is None or section.heading.text.startswith(_TRACEBACK)):
        return section.heading.text
    if section.topic in (Topic.TICKETS, Topic.RELATED):
        return ""
    lines = [line for line in section.lines if line.text][:20]
    if lines and lines[0].text.endswith(":"):
        return lines[0].text.strip(": ")
    return next((entry.text for entry in read_entries(lines, one_per_line=True)), "")
