"""Reading another tool's review from Markdown. Tools give a finding a heading, a list item or a table row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from okstra.model.answers import RaisedFinding, Severity
from okstra.rules.citations.names import looks_like_file
from okstra.rules.citations.places import mentions
from okstra.rules.text import one_line, printable

_GRADE = r"critical|blocker|high|major|medium|moderate|low|minor|nit|info|p[0-3]"
# A grade counts where it is set apart like a label, not in a sentence such as "the high scores are lost".
_LABELLED_GRADE = re.compile(
    rf"(?:^\W*(?:\d+[.)]\W*)?|[\[(*|_]|(?:severity|priority)\W*)({_GRADE})"
    r"(?=\s*(?:$|[\])*|_:—–]|- |severity|priority|issue|finding))",
    re.IGNORECASE | re.MULTILINE,
)
_HEADS_A_LIST = re.compile(
    rf"\W*(?:(?:{_GRADE}|\w+)\W+)?(?:issues|findings|problems|bugs|concerns|comments)\W*", re.IGNORECASE
)
_HEADS_NO_FINDING = re.compile(
    r"\W*(summary|overview|walkthrough|strengths|what.s good|verdict|conclusion)\W*", re.IGNORECASE
)
_FIELD = re.compile(
    r"\W*(file|location|path|where|lines?|severity|priority|fix|suggestion|impact)\b[*_ ]*:", re.IGNORECASE
)
_NOTHING = re.compile(r"\W*(none|n/?a|no (\w+ )?(issues|findings|problems)( found)?)\W*", re.IGNORECASE)


@dataclass
class _Section:
    heading: str = ""
    grade: Severity | None = None
    """Its own, or that of a heading above it."""
    blocks: list[str] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)
    """Its list items and table rows."""


def findings_in_markdown(text: str) -> list[RaisedFinding]:
    text = printable(text).replace("\u00a0", " ")  # as it is copied from a terminal or a web page
    sections = (section for section in _sections(text) if not _HEADS_NO_FINDING.fullmatch(section.heading))
    return [finding for section in sections for finding in _findings(section)]


def _sections(text: str) -> Iterator[_Section]:
    lines, section = text.split("\n"), _Section()
    grades: dict[str, Severity | None] = {}
    for node in SyntaxTreeNode(MarkdownIt("js-default").parse(text)).children:
        if node.type == "heading":
            yield section
            heading = node.children[0].content
            grades = {tag: grade for tag, grade in grades.items() if tag < node.tag} | {node.tag: _grade(heading)}
            section = _Section(heading, next(filter(None, reversed(grades.values())), None))
        else:
            section.blocks.append(_source(node, lines))
            listed = node.children[-1].children if node.type == "table" else node.children
            section.entries += [_source(each, lines) for each in listed if each.type in ("list_item", "tr")]
    yield section


def _findings(section: _Section) -> list[RaisedFinding]:
    body = "\n\n".join(section.blocks)
    entries = [entry for entry in section.entries if not _NOTHING.fullmatch(entry)]
    numbered = re.match(r"\W*(?:[A-Za-z]+[ -]?)?#?\d+\b", section.heading)
    has_fields = any(map(_FIELD.match, entries))
    is_a_list = _HEADS_A_LIST.fullmatch(section.heading) or _LABELLED_GRADE.fullmatch(section.heading.strip("*: "))
    if entries and not has_fields and (is_a_list or (not numbered and any(map(_names_a_place, entries)))):
        return [_finding(entry, entry, section.grade) for entry in entries if is_a_list or _names_a_place(entry)]
    if section.heading and body and not is_a_list and _names_a_place(f"{section.heading}\n{body}"):
        return [_finding(section.heading, body, section.grade)]
    return [_finding(block, block, section.grade) for block in section.blocks if _names_a_place(block)]


def _finding(opening: str, detail: str, grade: Severity | None) -> RaisedFinding:
    first_line = re.sub(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[.\]\s*)?", "", opening.partition("\n")[0])
    title = one_line(first_line.replace("**", "").strip("| ").replace("|", "·"), 200) or "An untitled finding"
    return RaisedFinding(
        title=title, detail=detail, severity=_grade(opening) or _grade(detail) or grade or Severity.MEDIUM
    )


def _grade(text: str) -> Severity | None:
    found = _LABELLED_GRADE.search(text)
    return Severity(found[1]) if found else None


def _names_a_place(text: str) -> bool:
    """The line may stand apart from its file, as in `File: a.py` above `Line: 3`."""
    apart = re.findall(r"[\w./\\-]+", text) if re.search(r"\blines?\b\W*\d", text, re.IGNORECASE) else []
    return any(map(looks_like_file, [*apart, *(each.path for each in mentions(text))]))


def _source(node: SyntaxTreeNode, lines: Sequence[str]) -> str:
    start, end = node.map or (0, 0)
    return "\n".join(lines[start:end]).strip()
