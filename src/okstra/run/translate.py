"""Choosing a report's language, and having the report translated into it."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import cast

from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run, in_parts
from okstra.model.calls import Call, Cause, Outcome, Role
from okstra.model.errors import Paused
from okstra.model.manifest import Caveat
from okstra.model.roster import RunnerKind, Worker
from okstra.report.language import ENGLISH, NOT_TRANSLATED, Language, Phrase, Translated
from okstra.run.outcome import Conclusion
from okstra.run.phase import Phase
from okstra.run.publish import record_of
from okstra.text import split_by_size

# Code, logs, addresses and quoted values say nothing about the language that someone writes in.
_NOT_PROSE = re.compile(
    r"(?s:```.*?(?:```|\Z))|`[^`\n]*`|\"[^\"\n]*\"|“[^”\n]{0,200}”|https?://\S+|^(?: {4}|\t).*", re.M
)
# The detector does not tell the two scripts of Chinese apart.
_TRADITIONAL_CHINESE = re.compile("[們這為會時錯誤車帳後發應]")
_LEAST_CONFIDENCE = 0.5
_SAMPLE = 20_000
_CHARACTERS_A_CALL = 24_000  # the answer is as long as the question, and has to fit a model's output
_SHARE_THAT_MAY_STAY_ENGLISH = 0.1


def report_language(setting: str | None, brief: str) -> str | None:
    """The tag of the language to translate into, or None for English."""
    tag = language_of(brief) if setting == "auto" else setting
    return None if tag is None or tag.split("-")[0] == "en" else tag


def language_of(text: str) -> str:
    """Detect the language of a text's prose. In doubt it is English."""
    prose = _NOT_PROSE.sub(" ", text[:_SAMPLE])
    tag, confidence = _detector()(prose)
    if confidence < _LEAST_CONFIDENCE:
        return "en"
    return "zh-Hant" if tag == "zh" and _TRADITIONAL_CHINESE.search(prose) else tag


@cache
def _detector() -> Callable[[str], tuple[str, float]]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Those with longer codes are mostly regional, and would split the vote of their standard language.
    model.set_languages(sorted({tag for tag in model.nb_classes if len(tag) == 2}))
    return cast("Callable[[str], tuple[str, float]]", model.classify)


async def translate(run: Run, phase: Phase, conclusion: Conclusion) -> Language:
    """Have the report translated. Where that fails, the report is English and says why."""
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
    """List what to translate. Earlier translator calls are left out, or resuming would change the prompt."""
    from okstra.report.translation import phrases_of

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
    from okstra.report.translation import is_faithful

    given = {phrase.id: phrase.text.strip() for phrase in answer.translations}
    return {phrase.text: given[phrase.id] for phrase in phrases if is_faithful(phrase.text, given.get(phrase.id, ""))}


def _defects(phrases: Sequence[Phrase], answer: Translated) -> list[str]:
    """Say why an answer must be asked for again. A few strings left in English are not worth that."""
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
            report = outcome.report
            swap = f" --replace {report.worker}=PROVIDER:MODEL" if report.cause is Cause.REFUSED else ""
            return _give_up(run, tag, f"{report.worker} gave no answer: {report.reason}", f"okstra resume{swap}")
        phrases |= _usable(part, outcome.answer)
    return Language(tag, phrases)


def _give_up(run: Run, tag: str, why: str, retry: str = "okstra resume") -> Language:
    text = f"The translation into `{tag}` failed, so the report is in English; `{retry}` tries again. {why}"
    run.notes.add_caveat(Caveat(kind=NOT_TRANSLATED, text=text))
    return ENGLISH
