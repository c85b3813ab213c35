"""Builds markup in which every string is escaped unless it was built here."""

from collections.abc import Iterable
from html import escape

from okstra.text import printable

_VOID = {"br", "input", "link", "meta"}
_ENDS_LINE = {"article", "details", "div", "figure", "footer", "form", "head", "header", "li", "p", "section", "tr"}


class Html(str):
    """Text that is markup already."""


def joined(parts: Iterable[str]) -> Html:
    """Join the parts, escaping each that is not markup."""
    return Html("".join(part if isinstance(part, Html) else escape(printable(part), quote=False) for part in parts))


def tag(element: str, /, *children: str, **attributes: str | int | bool | None) -> Html:
    """Build an element.

    `class_="x"` gives `class="x"` and `data_y=True` a bare `data-y`; None, False and "" give nothing.
    """
    opening = element + "".join(_attribute(name, value) for name, value in attributes.items() if value)
    if element in _VOID:
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{joined(children)}</{element}>" + "\n" * (element in _ENDS_LINE))


def _attribute(name: str, value: str | int) -> str:
    name = name.rstrip("_").replace("_", "-")
    return f" {name}" if value is True else f' {name}="{escape(printable(str(value)))}"'
