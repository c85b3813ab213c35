"""Which way should it be done? A few directions, attacked and ranked; the user picks one."""

from collections.abc import Sequence

from okstra.lead.ask import ask
from okstra.lead.phase import CrossCheck, Intake
from okstra.lead.run import Run
from okstra.model.blocks import Block, Tone
from okstra.model.calls import Role
from okstra.model.findings import CrossVerification
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.phases.implementation_option_selection import rules
from okstra.phases.implementation_option_selection.choice import TASK_TYPE, fallen_picks, selected_id, which_direction
from okstra.phases.implementation_option_selection.model import Draft, FallenPicks, Selection
from okstra.phases.implementation_option_selection.section import section


class OptionSelection(CrossCheck[Draft]):
    profile = Profile(
        name=TASK_TYPE,
        purpose="compare ways to do it, and pick one",
        position=30,
        role=Role.DESIGNER,
        adversarial=True,
        challenges_all=True,
        proves=False,
    )
    draft_type = Draft
    deliverable_type = Selection
    inputs_type = FallenPicks

    def admit(self, intake: Intake) -> FallenPicks | None:
        return fallen_picks(intake.task)

    def defects(self, run: Run, verification: CrossVerification, draft: Draft) -> list[str]:
        return rules.defects(draft, verification.findings, run.inputs.brief)

    def conclude(self, run: Run, verification: CrossVerification, draft: Draft) -> Conclusion:
        selection, declined = rules.selection(draft, verification), False
        if selection.options and not run.waits:  # an answer may yet change the options
            fallen = run.inputs.phase_inputs(FallenPicks).headlines if run.inputs.for_phase else []
            (asked,) = ask(run, [which_direction(selection, run.inputs.questions, fallen)])
            selection = selection.but(question_id=asked.id, selected_option_id=selected_id(asked))
            declined = asked.answer is not None and selection.selected_option_id is None
        verdict, tone, headline = _verdict(selection, declined, draft.headline)
        return Conclusion(
            verdict=verdict,
            headline=headline,
            tone=tone,
            next_phase="implementation-planning" if selection.options and not declined else TASK_TYPE,
            verification=verification,
            narrative=draft,
            deliverable=selection,
        )

    def section(self, record: Record) -> Sequence[Block]:
        selection = record.deliverable(Selection)
        return section(selection) if selection else []

    def handed_on(self, record: Record) -> object:
        """Only the direction that was picked: the others would invite later phases to reopen the choice."""
        selection = record.deliverable(Selection)
        picked = selection and selection.direction(selection.selected_option_id)
        return picked and picked.model_dump(mode="json", exclude={"scores", "coverage", "feasibility_votes"})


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


PHASE = OptionSelection()
