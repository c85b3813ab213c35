"""The manual as markdown-it reads it."""

import re
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.support.world import CHECKOUT

PAGES = sorted(
    path.relative_to(CHECKOUT).as_posix() for path in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/**/*.md")]
)


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse((CHECKOUT / page).read_text(encoding="utf-8"))


def spans(page, *kinds):
    return [span for token in tokens(page) for span in token.children or [] if span.type in kinds]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def headings(page):
    return [text.content for token, text in pairwise(tokens(page)) if token.type == "heading_open"]


def rows(page, heading):
    """The table rows under a heading, each as the code spans of its first cell and the text of all its cells."""
    under, found = None, []
    for token, following in pairwise(tokens(page)):
        if token.type == "heading_open":
            under = following.content
        elif under == heading and token.type == "tr_open" and following.type == "td_open":
            found.append([])
        elif under == heading and token.type == "td_open":
            found[-1].append(following.content)
    return [(re.findall(r"`([^`]+)`", cells[0]), cells) for cells in found]
