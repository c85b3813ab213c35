"""A survey mixes its own fields into `SurveyDraft` for the writer, and into `Surveyed` for the record."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Literal

from okstra.model.base import Answer, Model
from okstra.model.blocks import Block
from okstra.model.narrative import Narrative


class Confirmation(Model):
    brief_sha256: str
    paths: list[str]
    via: Literal["prompt", "flag", "brief"]


class SurveyDraft(Narrative):
    gaps: list[str] = []

    @abstractmethod
    def defects(self) -> list[str]: ...


class Surveyed(Answer):
    scope: Confirmation
    gaps: list[str] = []

    @abstractmethod
    def sections(self) -> Sequence[Block]: ...
