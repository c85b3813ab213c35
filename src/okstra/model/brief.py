"""A brief as okstra reads it."""

from typing import Literal

from okstra.model.base import Model

Relation = Literal["depends-on", "blocks", "parent", "follow-up"]


class BriefItem(Model):
    id: str
    """`EB-001`, `PB-001` or `EO-001`."""
    text: str


class RelatedTask(Model):
    relation: Relation
    task: str


class Hypothesis(Model):
    kind: Literal["intent-check", "conversion-block"]
    text: str


class Brief(Model):
    text: str
    title: str
    sha256: str
    task_id: str | None = None
    task_group: str | None = None
    task_type: str | None = None
    tickets: list[str] = []
    items: list[BriefItem] = []
    expected_state: list[str] = []
    related: list[RelatedTask] = []
    confirmations: list[str] = []
    hypotheses: list[Hypothesis] = []
    """Those that the reporter has not confirmed."""
    scope: list[str] = []
    lenses: list[str] = []
    max_candidates: int | None = None
    """These three come from the front matter, for improvement discovery."""
    warnings: list[str] = []
    """What could not be read as meant, and how it was read instead."""
