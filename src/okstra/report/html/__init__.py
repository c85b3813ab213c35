"""Draws a document as one HTML file that fetches nothing and reads without JavaScript."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from okstra.report.blocks import Block, Document
from okstra.report.document import describe
from okstra.report.html.page import Page
from okstra.report.html.tags import Html, tag
from okstra.report.language import ENGLISH, Language
from okstra.report.record import Record
from okstra.text import digest


def render_html(record: Record, deliverable: Sequence[Block], language: Language = ENGLISH) -> str:
    return draw_html(describe(record, deliverable, language), language)


def draw_html(document: Document, language: Language = ENGLISH, *, post_to: str = "", etag: str = "") -> str:
    """Draw the page. With `post_to`, an address on its own origin, it is a served one.

    Such a page changes once its `etag` is outdated, and its forms post their response instead of saving it.
    """
    page = Page(document, language, post_to)
    scripts = ["forms.js", "live.js"] if post_to else ["forms.js"] * page.has_forms
    script = Html("".join(map(_asset, scripts)))
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_policy(script, bool(post_to))),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", page.title()),
        tag("link", rel="icon", href="data:,"),
        tag("style", _asset("style.css")),
    )
    body = tag("body", page.body(), tag("script", script) if script else "", data_post=post_to, data_etag=etag)
    return f"<!doctype html>\n{tag('html', head, body, lang=language.tag, dir=language.direction)}\n"


def _asset(name: str) -> Html:
    return Html(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _policy(script: str, posts: bool) -> str:
    rules = [
        "default-src 'none'",
        "style-src 'unsafe-inline'",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    if script:
        rules.append(f"script-src 'sha256-{b64encode(bytes.fromhex(digest(script))).decode()}'")
    return "; ".join([*rules, "connect-src 'self'"] if posts else rules)
