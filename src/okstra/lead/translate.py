"""Translating a report.

It comes just before the record is assembled, so the record counts these calls and their cost like any others.
"""

from collections.abc import Sequence

from okstra.lead.briefing import Briefing
from okstra.lead.finalize import record_of
from okstra.lead.phase import Phase
from okstra.lead.run import Run, in_parts
from okstra.model.calls import Call, Outcome, Role
from okstra.model.errors import Paused
from okstra.model.phase import Conclusion
from okstra.model.record import Caveat
from okstra.model.roster import RunnerKind, Worker
from okstra.model.translation import NOT_TRANSLATED, Phrase, Translated
from okstra.report.language import ENGLISH, Language
from okstra.rules.language import report_language
from okstra.rules.text import split_by_size

_CHARACTERS_A_CALL = 24_000  # the answer is as long as the question, and has to fit a model's output
_SHARE_THAT_MAY_STAY_ENGLISH = 0.1


async def translate(run: Run, phase: Phase, conclusion: Conclusion) -> Language:
    """A run is never lost to its translation: where that fails, the report is English and says why."""
    tag = wanted_language(run.briefing)
    if tag is None or not run.agents.reports():
        return ENGLISH
    parts = split_by_size(_phrases(run, phase, conclusion), _size, _CHARACTERS_A_CALL)
    try:
        outcomes = await run.agents.ask_all(_call(run, tag, step, part) for step, part in in_parts("translate", parts))
    except Paused as pause:
        if _translator(run).runner is RunnerKind.NATIVE_SESSION:
            raise
        return _give_up(run, tag, pause.problem)
    return _language(run, tag, parts, outcomes)


def wanted_language(briefing: Briefing) -> str | None:
    return report_language(briefing.settings.report_language, briefing.inputs.brief.text)


def _translator(run: Run) -> Worker:
    return run.roster.writer or run.lead


def _phrases(run: Run, phase: Phase, conclusion: Conclusion) -> list[Phrase]:
    """An earlier sitting's translator calls are left out of the draft, or resuming would change the prompt."""
    from okstra.report.phrases import phrases_of

    draft = record_of(run, conclusion, [call for call in run.agents.reports() if call.role is not Role.TRANSLATOR])
    return [Phrase(id=f"t{n}", text=text) for n, text in enumerate(phrases_of(draft, phase.section(draft)), 1)]


def _size(phrase: Phrase) -> int:
    return len(phrase.model_dump_json())


def _call(run: Run, tag: str, step: str, phrases: Sequence[Phrase]) -> Call[Translated]:
    return run.call(
        _translator(run),
        "translate",
        run.briefing.prompt("translate", language=tag, phrases=phrases),
        Translated,
        role=Role.TRANSLATOR,
        step=step,
        items=phrases,
        check=lambda answer: _defects(phrases, answer),
    )


def _usable(phrases: Sequence[Phrase], answer: Translated) -> dict[str, str]:
    from okstra.report.phrases import is_faithful

    given = {phrase.id: phrase.text.strip() for phrase in answer.translations}
    return {phrase.text: given[phrase.id] for phrase in phrases if is_faithful(phrase.text, given.get(phrase.id, ""))}


def _defects(phrases: Sequence[Phrase], answer: Translated) -> list[str]:
    """A few strings left in English are not worth paying for all of them again."""
    usable = _usable(phrases, answer)
    wrong = [phrase.id for phrase in phrases if phrase.text not in usable]
    if len(wrong) <= len(phrases) * _SHARE_THAT_MAY_STAY_ENGLISH:
        return []
    listed = ", ".join(wrong[:10]) + (", …" if wrong[10:] else "")
    return [f"{len(wrong)} translations are missing, or changed the code that stands in backticks: {listed}."]


def _language(
    run: Run, tag: str, parts: Sequence[Sequence[Phrase]], outcomes: Sequence[Outcome[Translated]]
) -> Language:
    phrases: dict[str, str] = {}
    for part, outcome in zip(parts, outcomes, strict=True):
        if outcome.answer is None:
            return _give_up(run, tag, f"{outcome.report.worker} gave no answer: {outcome.report.reason}")
        phrases |= _usable(part, outcome.answer)
    return Language(tag, phrases)


def _give_up(run: Run, tag: str, why: str) -> Language:
    text = f"The translation into `{tag}` failed, so the report is in English; `okstra resume` tries again. {why}"
    run.caveats.append(Caveat(kind=NOT_TRANSLATED, text=text))
    return ENGLISH
