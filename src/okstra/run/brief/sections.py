"""Headings in every style that people write them, and the sections that they open."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from okstra.model.words import folded
from okstra.run.brief.entries import ITEM_ID, Line


class Topic(Enum):
    EXPECTED_BEHAVIOR = auto()
    PRESERVED_BEHAVIOR = auto()
    EXPECTED_OUTCOME = auto()
    EXPECTED_STATE = auto()
    TICKETS = auto()
    RELATED = auto()
    CONFIRMATIONS = auto()
    SYMPTOM = auto()
    """What only the template of a bug report asks for."""
    BACKGROUND = auto()


_NAMES = {
    Topic.EXPECTED_BEHAVIOR: "expected behavior, desired behavior, expected result, expected, what should happen, "
    "what did you expect, what did you expect to happen, what did you expect to see, what you expected to happen, "
    "what is the expected behavior, describe the expected behavior, describe the solution you'd like",
    Topic.PRESERVED_BEHAVIOR: "preserved behavior, behavior to preserve, must not change",
    Topic.EXPECTED_OUTCOME: "expected outcome, desired outcome, acceptance criteria, definition of done",
    Topic.EXPECTED_STATE: "expected state",
    Topic.TICKETS: "ticket, ticket id",
    Topic.RELATED: "related task graph, related task",
    Topic.CONFIRMATIONS: "reporter confirmation, reporter's confirmation",
    Topic.SYMPTOM: "describe the bug, bug description, bug report, steps to reproduce, to reproduce, how to reproduce, "
    "reproduction, reproduction steps, repro steps, actual behavior, actual result, actual, observed behavior, "
    "what happened, what happened instead, what did you see instead, stack trace, traceback, error message, symptom",
    Topic.BACKGROUND: "source material, description, summary, background, context, additional context, problem, "
    "additional information, current behavior, environment, version, log, relevant log output, screenshot, note, "
    "attachment, open question, out of scope, scope, constraint, checklist, workaround, possible solution, reference, "
    "feature request, describe alternatives you've considered, is your feature request related to a problem",
}
_DECORATION = re.compile(r"\([^()]*\)|^\W*\d[\d.]*[.)]?\s|:\w+:|\?.*")


def _key(name: str) -> str:
    return folded(_DECORATION.sub("", name)).replace("behaviour", "behavior").removesuffix("s")


_TOPICS = {_key(name): topic for topic, names in _NAMES.items() for name in names.split(", ")}

_LONGEST_HEADING = 200
# The headings that are not Markdown: `##Unspaced`, `h2. Wiki`, `== Wiki ==` and `<h2>`.
_MARKED = re.compile(r" {0,3}(?:(#{1,6})(?![#\s])|h([1-6])\.\s|<h([1-6])>|(={2,6})(?=\s*[^\s=]))(.+)", re.I)
_WIKI_HEADING = re.compile(r"h[1-6]\. |={2,6} ?\w.{0,80}==$")
_WIKI_BULLET = re.compile(r"^ ?[*#]([*#]{0,5}) ")
_BOLD = re.compile(r" {0,3}(?:\d+[.)] )?(\*{1,3}|_{1,3}|<b>|<strong>|\[)(\w[^*_<\]]{0,80})(?:\1|</\w+>|\])(:?)(.*)")
_LABEL = re.compile(r" {0,3}(?:\d+[.)] |[-*] )?(\w[^:：]{0,60})[:：](?!//)(.*)")
_TAG = re.compile(r"</?(?:h\d|b|strong|summary|details)>", re.I)
# Bold lines and labels rank below every real heading.
_BOLD_RANK, _LABEL_RANK = 7, 8


@dataclass(frozen=True)
class Heading:
    text: str
    rank: int
    rest: str = ""
    """What follows on the same line, as in `Expected: the total is 10`."""

    @property
    def topic(self) -> Topic | None:
        return _TOPICS.get(_key(self.text))

    @property
    def is_label(self) -> bool:
        return self.rank == _LABEL_RANK


@dataclass
class BriefSection:
    heading: Heading | None = None
    topic: Topic | None = None
    lines: list[Line] = field(default_factory=list)
    has_text: bool = False

    def add(self, line: Line) -> None:
        self.lines.append(line)
        self.has_text = self.has_text or bool(line.text)

    def ends_at(self, heading: Heading) -> bool:
        if self.heading is None or self.topic in (None, Topic.BACKGROUND):
            return bool(heading.topic) or not heading.is_label
        # `version: 2` may be one of its entries.
        if heading.rest and heading.topic in (Topic.BACKGROUND, Topic.SYMPTOM):
            return self.heading.rank >= _BOLD_RANK and self.topic not in (Topic.EXPECTED_STATE, Topic.CONFIRMATIONS)
        is_lead_in = heading.is_label and not self.has_text
        return bool(heading.topic) or (heading.rank <= self.heading.rank and not is_lead_in)


def split_sections(lines: Sequence[Line]) -> list[BriefSection]:
    sections = [BriefSection()]
    for line in _with_wiki_lists(lines):
        heading = _heading(line)
        if heading and ITEM_ID.match(heading.text):
            sections[-1].add(Line(f"- {heading.text} {heading.rest}"))
        elif heading and sections[-1].ends_at(heading):
            sections.append(BriefSection(heading, heading.topic))
            sections[-1].add(Line(heading.rest))
            if heading.rest and heading.topic in (Topic.TICKETS, Topic.RELATED):  # `Ticket: DEV-1` is all there is
                sections.append(BriefSection())
        elif heading and not (heading.is_label or heading.rest):
            sections[-1].add(Line(""))
            sections[-1].add(Line(f"{heading.text}:"))
        else:
            sections[-1].add(line)
    return sections


def _with_wiki_lists(lines: Sequence[Line]) -> Sequence[Line]:
    """Rewrite the lists of wiki markup, where `#` numbers one and `**` or `##` nests one, as bullets."""
    if not any(_WIKI_HEADING.match(line.text) for line in lines if not line.is_code):
        return lines
    return [
        Line("  " * len(bullet[1]) + "- " + line.text[bullet.end() :])
        if not line.is_code and (bullet := _WIKI_BULLET.match(line.text))
        else line
        for line in lines
    ]


def _heading(line: Line) -> Heading | None:
    if line.is_code or not line.text:
        return None
    if line.level and not line.underline:
        return _titled(line.text, line.level) if len(line.text) <= _LONGEST_HEADING and _tidy(line.text) else None
    return _marked(line.text) or _underlined(line) or _unmarked(line.text)


def _marked(line: str) -> Heading | None:
    if len(line) > _LONGEST_HEADING or not (marked := _MARKED.fullmatch(line)):
        return None
    heading = _titled(marked[5], len(marked[1] or marked[4] or "") or int(marked[2] or marked[3]))
    return None if marked[1] and not heading.topic else heading  # `#include`, `#12`


def _underlined(line: Line) -> Heading | None:
    if not line.underline:
        return None
    heading = _titled(line.text, line.level)
    above_a_rule = line.underline == "---" or not line.text[0].isalnum() or line.text.endswith(".")
    return heading if heading.topic or line.level == 1 or not above_a_rule else None


def _unmarked(line: str) -> Heading | None:
    if bold := _BOLD.fullmatch(line):
        stands_apart = bold[3] or bold[2].endswith(":") or not bold[4]
        return _run_in(bold[2], _BOLD_RANK, bold[4], must_be_known=line[0] in " [") if stands_apart else None
    if label := _LABEL.fullmatch(line):
        return _run_in(label[1], _LABEL_RANK, label[2], must_be_known=not line[0].isalpha())
    bare = Heading(_tidy(line), _LABEL_RANK) if len(line) <= 60 and line[0].isalpha() and line[-1] != "." else None
    return bare if bare and bare.topic and (line[0].isupper() or " " in line) else None


def _titled(text: str, rank: int) -> Heading:
    name, _, rest = text.partition(": ")
    run_in = Heading(_tidy(name), rank, rest.strip())
    return run_in if run_in.topic not in (None, Topic.SYMPTOM, Topic.BACKGROUND) else Heading(_tidy(text), rank)


def _run_in(name: str, rank: int, rest: str, *, must_be_known: bool = False) -> Heading | None:
    heading = Heading(_tidy(name), rank, rest.strip())
    if _key(name) == "expected" and len(heading.rest.split()) == 1:  # a test runner's `Expected: 3`
        return None
    return heading if heading.topic or not (heading.rest or must_be_known) else None


def _tidy(text: str) -> str:
    return _TAG.sub("", text).strip(" \t#=*_:")
