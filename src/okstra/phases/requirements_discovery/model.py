"""What requirements discovery delivers."""

from pydantic import Field

from okstra.model.base import Answer
from okstra.model.grounded import Point
from okstra.model.narrative import Narrative
from okstra.model.words import Word


class WorkKind(Word):
    BUG = "bug"
    FEATURE = "feature"
    REFACTOR = "refactor"
    CHORE = "chore"


class Route(Word):
    ERROR_ANALYSIS = "error-analysis"
    OPTION_SELECTION = "implementation-option-selection"


class MissingInput(Answer):
    what: str
    why: str = Field(description="What depends on it.")


class Unit(Answer):
    id: str = Field(description="U-1, U-2, …")
    title: str = Field(pattern=r"\S")
    goal: str
    item_ids: list[str] = []
    depends_on: list[str] = []


class Discovery(Answer):
    work_kind: WorkKind
    requirements: list[Point]
    missing_inputs: list[MissingInput] = []
    route: Route
    route_reason: str
    units: list[Unit] = []


class Draft(Discovery, Narrative):
    pass
