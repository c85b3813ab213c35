"""The user's choice of direction: asking for it, and reading it in a later phase."""

from collections.abc import Sequence

from okstra.model.errors import Refused
from okstra.model.plan import DirectionStatus
from okstra.model.questions import Disposition, Option, Question
from okstra.phases.implementation_option_selection.model import BEST_SCORE, Direction, FallenPicks, Selection
from okstra.rules.text import digest
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.tasks import latest_deliverable, read_task

TASK_TYPE = "implementation-option-selection"
_KIND = "direction"


def chosen_direction(task: TaskFiles) -> Direction | None:
    """None for a task that never weighed directions. One that did cannot go on until the user has picked."""
    selection = latest_deliverable(task, TASK_TYPE, Selection)
    if selection is None:
        return None
    # The ledger, since the answer may have come after the record was published.
    asked = next((each for each in QuestionLedger(task).all() if each.id == selection.question_id), None)
    if asked and (direction := selection.direction(selected_id(asked))):
        return direction
    name = short_name(task)
    again = f"Look for other directions: okstra run --task-key {task.key} --task-type {TASK_TYPE}"
    fix = f"Pick one: okstra answer {name}" if asked and asked.answer is None else again
    raise Refused(f"No direction has been chosen for {name}.", fix)


def selected_id(question: Question) -> str | None:
    answer = question.answer
    return answer.option if answer and answer.disposition is Disposition.SELECT else None


def fallen_picks(task: TaskFiles) -> FallenPicks | None:
    runs = read_task(task).runs if task.manifest.exists() else []
    headlines = [run.headline for run in runs if run.verdict == DirectionStatus.INVALIDATED]
    return FallenPicks(headlines=headlines) if headlines else None


def which_direction(selection: Selection, earlier: Sequence[Question], fallen: Sequence[str]) -> Question:
    """The same directions are not asked about twice, unless the user turned them all down or their pick has fallen."""
    declined = sum(each.kind == _KIND and each.answer is not None and not selected_id(each) for each in earlier)
    offered = "\n".join(f"{option.title}\n{option.mechanism}" for option in selection.options)
    none = Option(id="none", label="None of these", effect="The phase runs again; --directive can steer it.")
    return Question(
        key=f"{_KIND}-{declined + len(fallen)}-{digest(offered)[:16]}",
        kind=_KIND,
        statement="Which direction should the plan follow?",
        detail="\n".join(f"A plan found that an earlier pick cannot work: {headline}" for headline in fallen),
        options=[*(_option(each, selection.recommended_option_id) for each in selection.options), none],
        origin=TASK_TYPE,
        needs_option=True,
    )


def _option(direction: Direction, recommended: str | None) -> Option:
    warnings = [f"Safety blocker: {blocker}" for blocker in direction.safety_blockers]
    if not direction.standing.upheld:
        warnings.insert(0, f"That it works is {direction.standing}.")
    return Option(
        id=direction.id,
        label=direction.title,
        effect=" ".join([f"{direction.score:.1f} of {BEST_SCORE}.", direction.trade_off, *warnings]),
        disposition=Disposition.SELECT,
        recommended=direction.id == recommended,
    )
