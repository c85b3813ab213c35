"""What is worth improving here? Candidates within a scope and some lenses; the user picks which become tasks."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

from okstra.lead.analyse import Analyses, dispatch
from okstra.lead.ask import ask
from okstra.lead.briefing import Briefing
from okstra.lead.phase import CrossCheck, Intake
from okstra.lead.run import Run
from okstra.model.answers import Analysis
from okstra.model.blocks import Block
from okstra.model.findings import CrossVerification
from okstra.model.phase import Conclusion, Profile
from okstra.model.record import Record
from okstra.phases.improvement_discovery import rules
from okstra.phases.improvement_discovery.focus import focus_questions, given_focus, settled_focus
from okstra.phases.improvement_discovery.model import Draft, Focus, Improvements, Lens
from okstra.phases.improvement_discovery.picking import picked, tasks_for, which_candidates
from okstra.phases.improvement_discovery.section import section


class ImprovementDiscovery(CrossCheck[Draft]):
    profile = Profile(name="improvement-discovery", purpose="find what is worth improving", deadline_minutes=20)
    draft_type = Draft
    deliverable_type = Improvements
    inputs_type = Focus

    def admit(self, intake: Intake) -> Focus:
        return given_focus(intake.brief, intake.options.paths)

    def first_prompt(self, briefing: Briefing) -> str:
        focus = settled_focus(_focus(briefing), [], [])
        return _focused(briefing, focus).prompt("analyse") + _start_with(focus.lenses[0])

    async def conduct(self, run: Run) -> Conclusion:
        given = _focus(run.briefing)
        focus = settled_focus(given, ask(run, focus_questions(given)), run.code.paths())
        return await super().conduct(replace(run, briefing=_focused(run.briefing, focus)))

    async def analyse(self, run: Run) -> Analyses:
        """Attention fades towards the end of a list, so each analyser starts at another place in it."""
        prompt = run.briefing.prompt("analyse")
        lines = map(_start_with, cycle(_focus(run.briefing).lenses))
        calls = [
            run.call(worker, "analyse", prompt, Analysis, own_line=line)
            for worker, line in zip(run.roster.analysers, lines, strict=False)
        ]
        return await dispatch(run, calls)

    def defects(self, run: Run, verification: CrossVerification, draft: Draft) -> list[str]:
        return rules.defects(draft, verification.findings, _focus(run.briefing))

    def conclude(self, run: Run, verification: CrossVerification, draft: Draft) -> Conclusion:
        found, chosen = rules.improvements(draft, verification.findings, _focus(run.briefing)), []
        if found.candidates and not run.waits:
            (asked,) = ask(run, [which_candidates(found.candidates, self.profile.name)])
            chosen = picked(found.candidates, asked)
        verdict = rules.verdict(found)
        blocked = verdict == "blocked"
        return Conclusion(
            verdict=verdict,
            headline="No candidate stands, but not every lens was shown to be clear." if blocked else draft.headline,
            tone="warn" if blocked else "good",
            verification=verification,
            narrative=draft.but(follow_ups=[]),  # here only the user's pick makes a task
            deliverable=found.but(picked=[candidate.id for candidate in chosen]),
            tasks=tasks_for(chosen),
        )

    def section(self, record: Record) -> Sequence[Block]:
        found = record.deliverable(Improvements)
        return section(found, record.cross_verification.self_checked) if found else []


def _focus(briefing: Briefing) -> Focus:
    return briefing.inputs.phase_inputs(Focus)


def _focused(briefing: Briefing, focus: Focus) -> Briefing:
    """With the focus as the user has settled it, in place of the one that the run was frozen with."""
    inputs = briefing.inputs.but(for_phase=focus.model_dump(mode="json"))
    return replace(briefing, inputs=inputs).knowing(given=focus)


def _start_with(lens: Lens) -> str:
    return f"\nStart with the {lens} lens, then take the others in turn.\n"


PHASE = ImprovementDiscovery()
