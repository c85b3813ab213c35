"""Option selection: a few directions, attacked and ranked, of which the user picks one."""

from collections.abc import Sequence

from okstra.crosscheck.context import Run, ask
from okstra.crosscheck.findings import CrossVerification
from okstra.model.base import replace
from okstra.model.calls import Role
from okstra.model.errors import Refused
from okstra.model.manifest import Profile
from okstra.model.questions import Disposition, Option, Question
from okstra.planning.options import rules
from okstra.planning.options.rules import BEST_SCORE, FallenPicks, RankedDirection, Selection, SelectionDraft
from okstra.planning.options.section import section
from okstra.planning.plan import DirectionStatus
from okstra.report.blocks import Block, Tone
from okstra.report.record import Record
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck, NewRun
from okstra.run.published import latest_deliverable
from okstra.store.catalog import short_name
from okstra.store.layout import TaskFiles
from okstra.store.questions import QuestionLedger
from okstra.store.tasks import read_task
from okstra.text import digest

TASK_TYPE = "implementation-option-selection"
_KIND = "direction"


class OptionSelection(CrossCheck[SelectionDraft]):
    profile = Profile(
        name=TASK_TYPE,
        purpose="compare ways to do it, and pick one",
        position=30,
        role=Role.DESIGNER,
        adversarial=True,
        challenges_all=True,
        proves=False,
    )
    draft_type = SelectionDraft
    deliverable_type = Selection
    inputs_type = FallenPicks

    def admit(self, new_run: NewRun) -> FallenPicks | None:
        return _fallen_picks(new_run.task)

    def unused_fields(self, run: Run) -> Sequence[str]:
        return [] if run.inputs.brief.items else ["options.coverage"]

    def defects(self, run: Run, verification: CrossVerification, draft: SelectionDraft) -> list[str]:
        return rules.defects(draft, verification.findings, run.inputs.brief)

    def conclude(self, run: Run, verification: CrossVerification, draft: SelectionDraft) -> Conclusion:
        selection, declined = rules.selection(draft, verification), False
        if selection.options and not run.waits:  # an answer may yet change the options
            fallen = run.inputs.phase_inputs(FallenPicks).headlines if run.inputs.for_phase else []
            was_asked = any(each.kind == _KIND and each.answer for each in run.inputs.questions)
            if selection.leaves_no_choice and not (fallen or was_asked):
                selection = replace(selection, selected_option_id=selection.options[0].id)
            else:
                (asked,) = ask(run, [_which_direction(selection, run.inputs.questions, fallen)])
                selection = replace(selection, question_id=asked.id, selected_option_id=_selected_id(asked))
                declined = asked.answer is not None and selection.selected_option_id is None
        verdict, tone, headline = _verdict(selection, declined, draft.headline)
        return Conclusion(
            verdict=verdict,
            headline=headline,
            tone=tone,
            next_phase="implementation-planning" if selection.options and not declined else TASK_TYPE,
            shortcut="There is one direction only, so you are not asked." if selection.taken_unasked else "",
            verification=verification,
            narrative=draft,
            deliverable=selection,
        )

    def section(self, record: Record) -> Sequence[Block]:
        selection = record.deliverable(Selection)
        return section(selection) if selection else []

    def handed_on(self, record: Record) -> object:
        """Hand on only the direction that was picked: the others would invite later phases to reopen the choice."""
        selection = record.deliverable(Selection)
        picked = selection and selection.direction(selection.selected_option_id)
        return picked and picked.model_dump(mode="json", exclude={"scores", "coverage", "feasibility_votes"})


PHASE = OptionSelection()


def chosen_direction(task: TaskFiles) -> RankedDirection | None:
    """The direction that the user picked, or the only one; None if none was weighed. Refuses until one is picked."""
    selection = latest_deliverable(task, TASK_TYPE, Selection)
    if selection is None:
        return None
    if selection.taken_unasked:
        return selection.direction(selection.selected_option_id)
    # The ledger, since the answer may have come after the record was published.
    asked = next((each for each in QuestionLedger(task).all() if each.id == selection.question_id), None)
    if asked and (direction := selection.direction(_selected_id(asked))):
        return direction
    name = short_name(task)
    again = f"Look for other directions: okstra run --task-key {task.key} --task-type {TASK_TYPE}"
    fix = f"Pick one: okstra answer {name}" if asked and asked.answer is None else again
    raise Refused(f"No direction has been chosen for {name}.", fix)


def _verdict(selection: Selection, declined: bool, headline: str) -> tuple[str, Tone, str]:
    if declined:
        return "no-direction", "warn", "None of the directions was accepted."
    if not selection.options:
        return "no-direction", "bad", headline
    if chosen := selection.direction(selection.selected_option_id):
        return (
            "direction-selected",
            "good" if chosen.sound else "warn",
            f"The plan will follow {chosen.id}: {chosen.title}",
        )
    return "options-ready", "good" if selection.recommended_option_id else "warn", headline


def _selected_id(question: Question) -> str | None:
    answer = question.answer
    return answer.option if answer and answer.disposition is Disposition.SELECT else None


def _fallen_picks(task: TaskFiles) -> FallenPicks | None:
    """The earlier picks that a plan found unworkable."""
    runs = read_task(task).runs if task.manifest.exists() else []
    headlines = [run.headline for run in runs if run.verdict == DirectionStatus.INVALIDATED]
    return FallenPicks(headlines=headlines) if headlines else None


def _which_direction(selection: Selection, earlier: Sequence[Question], fallen: Sequence[str]) -> Question:
    """The question that has the user pick.

    The same directions are not asked about twice, unless the user turned them all down or their pick has fallen.
    """
    declined = sum(each.kind == _KIND and each.answer is not None and not _selected_id(each) for each in earlier)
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


def _option(direction: RankedDirection, recommended: str | None) -> Option:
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
