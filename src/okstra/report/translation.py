"""The prose of a report, as it goes to a translator and comes back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from okstra.report.blocks import Block, Code, Mono
from okstra.report.html import render_html
from okstra.report.language import Language
from okstra.report.prose import Items, passages, pieces
from okstra.report.record import Record
from okstra.report.sections.account import SAID_OF_ANY_CALL


@dataclass(frozen=True)
class _PhraseCollector(Language):
    seen: dict[str, None] = field(default_factory=dict)

    def say(self, english: str) -> str:
        self.seen[english.strip()] = None
        return english


def phrases_of(record: Record, deliverable: Sequence[Block]) -> list[str]:
    """List each distinct phrase in the order of the page. They are found by drawing it, so none is missed."""
    collector = _PhraseCollector("und")
    render_html(record, deliverable, collector)
    return [phrase for phrase in dict.fromkeys([*collector.seen, *SAID_OF_ANY_CALL]) if _has_words(phrase)]


def is_faithful(english: str, translated: str) -> bool:
    """Whether a translation has words, and all the code of the original unchanged."""
    return _has_words(translated) and _code_in(english) <= _code_in(translated)


def _parts(text: str) -> Iterator[str | Mono | Code]:
    for passage in passages(text):
        if isinstance(passage, Code):
            yield passage
        else:
            paragraphs = passage.items if isinstance(passage, Items) else [passage]
            yield from pieces("\n".join(line for paragraph in paragraphs for line in paragraph.lines))


def _has_words(text: str) -> bool:
    return any(letter.isalpha() for part in _parts(text) if isinstance(part, str) for letter in part)


def _code_in(text: str) -> set[str]:
    return {part.text for part in _parts(text) if not isinstance(part, str)}
