"""A report's prose in another language. The record itself stays English."""

from pydantic import Field

from okstra.model.base import Answer, Model

NOT_TRANSLATED = "not-translated"
"""The kind of the caveat that says why a report is in English after all."""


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
