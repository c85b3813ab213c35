"""The language that a report is drawn in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import Field

from okstra.model.base import Answer, Model

_RIGHT_TO_LEFT = {"ar", "arc", "ckb", "dv", "fa", "he", "iw", "ks", "ps", "sd", "syr", "ug", "ur", "yi"}
_RIGHT_TO_LEFT_SCRIPTS = {"adlm", "arab", "hebr", "nkoo", "rohg", "syrc", "thaa"}
NOT_TRANSLATED = "not-translated"
"""The kind of the caveat that says why a report is in English after all."""


@dataclass(frozen=True)
class Language:
    tag: str = "en"
    phrases: Mapping[str, str] = field(default_factory=dict)

    def say(self, english: str) -> str:
        """Translate a phrase, if it is known. All prose passes through here on its way to a page."""
        return self.phrases.get(english.strip(), english)

    @property
    def direction(self) -> str:
        language, *rest = self.tag.lower().split("-")
        script = next((part for part in rest if len(part) == 4 and part.isalpha()), None)
        return "rtl" if (script in _RIGHT_TO_LEFT_SCRIPTS if script else language in _RIGHT_TO_LEFT) else "ltr"


ENGLISH = Language()


class Phrase(Answer):
    id: str
    text: str


class Translated(Answer):
    translations: list[Phrase] = Field(description="One for each id that was given.")


class Translation(Model):
    """The `*.i18n.<language>.json` beside a record."""

    language: str
    record_digest: str
    """The SHA-256 of the record's file. A translation is used with that record alone."""
    phrases: dict[str, str]
    """By their English."""
