"""Improvement discovery: candidates within a scope and some lenses, of which the user picks some as tasks."""

from collections.abc import Sequence
from itertools import cycle

from okstra.analysis.improvement_discovery import rules
from okstra.analysis.improvement_discovery.focus import completed_focus, focus_questions, given_focus
from okstra.analysis.improvement_discovery.records import (
    Candidate,
    Focus,
    Improvements,
    ImprovementsDraft,
    Lens,
    LensCoverage,
    LensState,
    Relation,
)
from okstra.crosscheck.analyse import Analyses, dispatch
from okstra.crosscheck.answers import Analysis
from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run, ask
from okstra.crosscheck.findings import CrossVerification
from okstra.crosscheck.narrative import FollowUpTask
from okstra.model.base import replace
from okstra.model.manifest import Profile
from okstra.model.questions import Disposition, Option, Question, chosen_options
from okstra.report.blocks import Badge, Block, Card, Facts, Inline, Mono, Paragraph, Ref, Section, Table, Verbatim
from okstra.report.record import Record
from okstra.report.words import STANDING_TONES, dotted, names, unslugged
from okstra.run.outcome import Conclusion
from okstra.run.phase import CrossCheck, NewRun
from okstra.text import digest
from okstra.workspace.threads import in_thread


class ImprovementDiscovery(CrossCheck[ImprovementsDraft]):
    profile = Profile(name="improvement-discovery", purpose="find what is worth improving", deadline_minutes=20)
    draft_type = ImprovementsDraft
    deliverable_type = Improvements
    inputs_type = Focus

    def admit(self, new_run: NewRun) -> Focus:
        return given_focus(new_run.brief, new_run.options.paths)

    def first_prompt(self, briefing: Briefing) -> str:
        focus = completed_focus(_focus(briefing), [], [])
        return _focused(briefing, focus).prompt("analyse") + _start_with(focus.lenses[0])

    async def execute(self, run: Run) -> Conclusion:
        given = _focus(run.briefing)
        focus = completed_focus(given, ask(run, focus_questions(given)), await in_thread(run.code.paths))
        return await super().execute(replace(run, briefing=_focused(run.briefing, focus)))

    async def analyse(self, run: Run) -> Analyses:
        """Ask the analysers, each starting with another lens, since attention fades towards the end of a list."""
        prompt = run.briefing.prompt("analyse")
        lines = map(_start_with, cycle(_focus(run.briefing).lenses))
        calls = [
            run.call(worker, "analyse", prompt, Analysis, own_line=line)
            for worker, line in zip(run.roster.analysers, lines, strict=False)
        ]
        return await dispatch(run, calls)

    def unused_fields(self, run: Run) -> Sequence[str]:
        return ["followUps"]

    def defects(self, run: Run, verification: CrossVerification, draft: ImprovementsDraft) -> list[str]:
        return rules.defects(draft, verification.findings, _focus(run.briefing))

    def conclude(self, run: Run, verification: CrossVerification, draft: ImprovementsDraft) -> Conclusion:
        found, chosen = rules.improvements(draft, verification.findings, _focus(run.briefing)), []
        if found.candidates and not run.waits:
            (asked,) = ask(run, [_which_candidates(found.candidates, self.profile.name)])
            chosen = _picked(found.candidates, asked)
        verdict = rules.verdict(found)
        blocked = verdict == "blocked"
        return Conclusion(
            verdict=verdict,
            headline="No candidate stands, but not every lens was shown to be clear." if blocked else draft.headline,
            tone="warn" if blocked else "good",
            verification=verification,
            narrative=replace(draft, follow_ups=[]),  # here only the user's pick makes a task
            deliverable=replace(found, picked=[candidate.id for candidate in chosen]),
            tasks=_tasks_for(chosen),
        )

    def section(self, record: Record) -> Sequence[Block]:
        found = record.deliverable(Improvements)
        return _section(found, record.cross_verification.self_checked) if found else []


PHASE = ImprovementDiscovery()


def _focus(briefing: Briefing) -> Focus:
    return briefing.inputs.phase_inputs(Focus)


def _focused(briefing: Briefing, focus: Focus) -> Briefing:
    """The briefing with the completed focus in place of the one that the run was frozen with."""
    inputs = replace(briefing.inputs, for_phase=focus.model_dump(mode="json"))
    return replace(briefing, inputs=inputs).knowing(given=focus)


def _start_with(lens: Lens) -> str:
    return f"\nStart with the {lens} lens, then take the others in turn.\n"


def _which_candidates(candidates: Sequence[Candidate], origin: str) -> Question:
    options = [
        *(Option(id=each.id, label=each.title, effect=_at_a_glance(each)) for each in candidates),
        *([Option(id="all", label="All of them")] if len(candidates) > 1 else []),
        Option(id="none", label="None of them", effect="No task is made."),
    ]
    return Question(
        key=f"improvements-{digest(repr([each.title for each in candidates]))[:16]}",
        kind="improvements",
        statement="Which of these should become tasks?",
        detail="You may name several. Nothing is run until you start a task.",
        options=[replace(option, disposition=Disposition.SELECT) for option in options],
        origin=origin,
        blocks_approval=False,
        needs_option=True,
        several=True,
    )


def _picked(candidates: Sequence[Candidate], asked: Question) -> list[Candidate]:
    if asked.answer is None or asked.answer.disposition is not Disposition.SELECT:
        return []
    chosen = {option.id for option in chosen_options(asked)}
    return [candidate for candidate in candidates if chosen & {"all", candidate.id}]


def _tasks_for(chosen: Sequence[Candidate]) -> list[FollowUpTask]:
    titles = {candidate.id: candidate.title for candidate in chosen}
    return [
        FollowUpTask(
            title=candidate.title,
            reason=_reason(candidate),
            task_type=candidate.next_phase.value,
            effort=candidate.effort.value,
            depends_on=[titles[o.id] for o in candidate.overlaps if o.relation is Relation.NEEDS and o.id in titles],
        )
        for candidate in chosen
    ]


def _at_a_glance(candidate: Candidate) -> str:
    return f"{candidate.lens}, {candidate.severity} severity, {candidate.effort} effort, {candidate.standing}"


def _reason(candidate: Candidate) -> str:
    places = ", ".join(f"`{place.label}`" for place in candidate.evidence)
    return f"{candidate.benefit} ({_at_a_glance(candidate)})" + (f" See {places}." if places else "")


def _section(found: Improvements, self_checked: bool) -> list[Block]:
    cards: list[Block] = [
        _card(candidate, candidate.id in found.picked, self_checked) for candidate in found.candidates
    ]
    paths, words = found.focus.paths, found.focus.scope_in_words
    scope: Inline = Mono(", ".join(paths)) if paths else Verbatim(words) if words else "The whole repository"
    lenses = Table(["Lens", "Result"], [[each.lens.capitalize(), _result(each, found)] for each in found.lens_coverage])
    return [
        Section("Candidates", cards or [Paragraph("There is no candidate.")]),
        Section("What was examined", [Facts([("Scope", scope)]), lenses]),
    ]


def _card(candidate: Candidate, is_picked: bool, self_checked: bool) -> Card:
    badges = [
        *[Badge("picked", "good")] * is_picked,
        Badge(candidate.standing.shown_as(self_checked), STANDING_TONES[candidate.standing]),
        Badge(candidate.lens),
        Badge(f"{candidate.severity} severity"),
        Badge(f"{candidate.effort} effort"),
    ]
    raised_by = dict.fromkeys(source.partition(":")[0] for source in candidate.sources)
    facts: list[tuple[str, Inline]] = [
        ("Where", Mono(", ".join(place.label for place in candidate.evidence))),
        ("Raised by", [names(raised_by), *map(Ref, candidate.finding_ids)]),
        ("Overlaps", dotted([unslugged(each.relation), Ref(each.id)] for each in candidate.overlaps)),
        ("Would start with", Mono(candidate.next_phase)),
    ]
    return Card(candidate.title, [Paragraph(candidate.benefit), Facts(facts)], candidate.id, badges)


def _result(coverage: LensCoverage, found: Improvements) -> Inline:
    if coverage.state is LensState.CANDIDATES:
        return [Ref(candidate.id) for candidate in found.candidates if candidate.lens is coverage.lens]
    clear = coverage.state is LensState.CLEAR
    state = Badge("nothing to improve", "good") if clear else Badge("not shown to be clear", "warn")
    return [state, coverage.reason, *map(Ref, coverage.finding_ids)]
