"""Reports as a reader gets them, parsed by something other than the code that wrote them."""

from html.parser import HTMLParser

from markdown_it import MarkdownIt

from okstra.report.html import render_html
from okstra.report.markdown import render_markdown

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Reading(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.parts = [], []
        self.feed(markup)
        self.text = " ".join("".join(self.parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("td", "th", "dd", "p", "li", "br", "pre"):
            self.parts.append(" ")

    def handle_data(self, data):
        if self.cdata_elem is None:
            self.parts.append(data)

    def count(self, name):
        return sum(tag == name for tag, _ in self.tags)


def read_html(record, deliverable=(), **options):
    return Reading(render_html(record, deliverable, **options))


def read_markdown(record, deliverable=(), **options):
    return Reading(GITHUB.render(render_markdown(record, deliverable, **options)))
