"""Draws lines of code, numbered and highlighted."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from textwrap import dedent
from typing import TYPE_CHECKING

from okstra.model.patch import DiffLine, Hunk
from okstra.report.blocks import CodeListing, Diff, LineNote
from okstra.report.html.tags import Html, joined, tag
from okstra.text import printable

if TYPE_CHECKING:
    from pygments.lexer import Lexer

_LONGEST_HIGHLIGHTED_LINE = 400  # lexers can take very long over minified code
_DOCSTRING = '"""'
_ELEMENTS = {"+": "ins", "-": "del", " ": "span"}
_STYLES = {"Comment": "c", "Keyword": "k", "Operator.Word": "k", "Literal.String": "s", "Literal.Number": "n"}


def code_lines(listing: CodeListing) -> Html:
    if not listing.lines:
        return Html()
    lines = dedent("\n".join(printable(line).replace("\n", " ") for line in listing.lines)).split("\n")
    first = listing.first_line
    rows = [
        tag("mark" if first and number in listing.marked else "span", line, "\n", data_line=first and number)
        for number, line in enumerate(_highlighted(lines, listing.path), first or 1)
    ]
    gutter = first and f"--digits:{len(str(first + len(lines) - 1))}"
    return tag("pre", tag("code", *rows), class_="code", style=gutter)


def diff_lines(diff: Diff) -> Iterator[tuple[Html, list[LineNote]]]:
    """Draw a diff in stretches, each with the notes that go under it."""
    drawn = {line: text for hunk in diff.hunks for line, text in _both_sides(hunk, diff.path).items()}
    gutter = f"--digits:{len(str(max((line.number for line in drawn), default=0)))}"
    for hunks, notes in diff.stretches():
        rows = []
        for header, lines in hunks:
            rows += [tag("span", header, "\n", class_="hunk")] if header else []
            rows += [tag(_ELEMENTS[line.sign], line.sign, drawn[line], "\n", data_line=line.number) for line in lines]
        yield tag("pre", tag("code", *rows), class_="code", style=gutter), notes


def _both_sides(hunk: Hunk, path: str) -> dict[DiffLine, str]:
    """Highlight the old lines and the new apart, since together they are no valid code."""
    drawn: dict[DiffLine, str] = {}
    for other in "-+":
        side = [line for line in hunk.lines if line.sign != other]
        if any(line not in drawn for line in side):
            texts = [printable(line.text.rstrip("\r\n")) for line in side]
            drawn = dict(zip(side, _highlighted(texts, path), strict=True)) | drawn
    return drawn


def _language(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[2].lower()


def _highlighted(lines: Sequence[str], path: str) -> Sequence[str]:
    name = _language(path)
    lexer = _lexer(name) if name and max(map(len, lines)) <= _LONGEST_HIGHLIGHTED_LINE else None
    if lexer is None:
        return lines
    opening = [_DOCSTRING] if _begins_in_docstring("\n".join(lines)) else []
    text = "\n".join([*opening, *lines, ""])
    tokens = [(_style(kind), piece) for _, kind, piece in lexer.get_tokens_unprocessed(text)]
    return _rows(tokens)[len(opening) :] if "".join(piece for _, piece in tokens) == text else lines


def _begins_in_docstring(text: str) -> bool:
    """Whether an excerpt starts inside a docstring, where the lexer would take the code for the string."""
    before, quotes, after = text.partition(_DOCSTRING)
    return bool(quotes) and after.startswith("\n") and not before.rstrip().endswith((":", "=", "(", ",", "= f", "= r"))


def _rows(tokens: Iterable[tuple[str, str]]) -> list[Html]:
    rows: list[list[str]] = [[]]
    for style, run in groupby(tokens, lambda token: token[0]):
        for piece in "".join(piece for _, piece in run).split("\n"):
            rows[-1].append(tag("span", piece, class_=style) if style and piece else piece)
            rows.append([])
        rows.pop()
    return [joined(row) for row in rows[:-1]]


def _style(kind: tuple[str, ...]) -> str:
    return _STYLES.get(".".join(kind[:2])) or _STYLES.get(".".join(kind[:1]), "")


@cache
def _lexer(name: str) -> "Lexer | None":
    """Find a lexer by a language's name or a file's extension."""
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = [(aliases, patterns) for _, aliases, patterns, _ in get_all_lexers(plugins=False) if aliases]
    fitting = [aliases for aliases, _ in known if name in aliases]
    fitting += [aliases for aliases, patterns in known if f"*.{name}" in patterns]
    return get_lexer_by_name(fitting[0][0]) if fitting else None
