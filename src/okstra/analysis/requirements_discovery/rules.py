"""The records of requirements discovery, the checks of its draft, and the tasks that a split makes."""

from collections.abc import Sequence

from pydantic import Field

from okstra.crosscheck.narrative import FollowUpTask, Narrative, Point, cycle_in, repeated_ids, unknown_ids
from okstra.model.base import Answer
from okstra.model.brief import Brief
from okstra.model.words import Word
from okstra.text import slug


class WorkKind(Word):
    BUG = "bug"
    FEATURE = "feature"
    REFACTOR = "refactor"
    CHORE = "chore"


class Route(Word):
    ERROR_ANALYSIS = "error-analysis"
    OPTION_SELECTION = "implementation-option-selection"
    PLANNING = "implementation-planning"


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


class DiscoveryDraft(Discovery, Narrative):
    pass


def defects(draft: Discovery, brief: Brief) -> list[str]:
    """What is wrong with a draft, in words from which the writer can mend it."""
    found = _split_defects(draft.units, brief) if draft.units else []
    if draft.route is Route.ERROR_ANALYSIS and draft.work_kind is not WorkKind.BUG:
        found.append(f"Only a bug goes to error-analysis, and workKind is {draft.work_kind}.")
    return found


def unit_tasks(units: Sequence[Unit], brief: Brief) -> list[FollowUpTask]:
    """A follow-up task for each unit that the work was split into."""
    titles = {unit.id: unit.title for unit in units}
    return [
        FollowUpTask(
            title=unit.title,
            reason=unit.goal,
            items=[item for item in brief.items if item.id in unit.item_ids],
            depends_on=[titles[name] for name in unit.depends_on],
        )
        for unit in units
    ]


def _split_defects(units: Sequence[Unit], brief: Brief) -> list[str]:
    if len(units) == 1:
        return ["One unit is no split. Leave units empty, or give two or more."]
    links = {unit.id: unit.depends_on for unit in units}
    found = repeated_ids("units", (unit.id for unit in units))
    if len({slug(unit.title) for unit in units}) < len(units):
        found.append("Each unit needs a title of its own, since it names a task.")
    for unit in units:
        found += unknown_ids(f"dependsOn of {unit.id}", unit.depends_on, links)
        found += unknown_ids(f"itemIds of {unit.id}", unit.item_ids, {item.id for item in brief.items})
    placed = {name for unit in units for name in unit.item_ids}
    found += [f"No unit holds {item.id}, so the split would lose it." for item in brief.items if item.id not in placed]
    if cycle := cycle_in(links):
        found.append(f"dependsOn goes round in a circle: {' → '.join(cycle)}.")
    return found
