"""Which language a report is wanted in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from okstra.crosscheck.briefing import Briefing
from okstra.crosscheck.context import Run, in_parts
from okstra.model.calls import Call, Outcome, Role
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
_COMMON_WORDS = {
    "en": "the is are was when and not with of to it that this for from does why how what should but in on after",
    "de": "der die das ist und nicht wenn mit ein eine einen im beim wird warum auf für nach von zu den dem sich",
    "fr": "le la les est et pas quand avec une un des du dans pour que qui pourquoi ne sur au lorsque de après",
    "es": "el la los las es y cuando con una un del en para que por qué se al de pero está hay después",
    "pt": "o os é e não quando com uma um da em para que por ao de mas está na tem após dos",
    "it": "il lo la gli è e non quando con una un del della nel per che perché di si dopo",
    "nl": "de het een en niet wanneer met van voor dat bij wordt waarom op als na zijn",
    "pl": "jest nie się gdy kiedy w z na że dlaczego przy po dla oraz czy jak",
    "tr": "bir ve bu için ile değil neden zaman sonra olduğunda veriyor oluyor hata gibi",
    "vi": "là và không khi có của bị trong một được tại sao với cho lỗi",
    "id": "yang dan tidak saat ketika dengan di ke dari untuk ini itu mengapa ada gagal",
    "sv": "och är inte när med en ett på för att som varför det av efter",
}
# By the first word of a letter's Unicode name.
_SCRIPTS = {
    "HANGUL": "ko",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "CJK": "zh",
    "THAI": "th",
    "ARABIC": "ar",
    "HEBREW": "he",
    "CYRILLIC": "ru",
    "GREEK": "el",
    "DEVANAGARI": "hi",
    "BENGALI": "bn",
    "TAMIL": "ta",
    "TELUGU": "te",
    "GEORGIAN": "ka",
    "ARMENIAN": "hy",
}
# Letters that tell a language from the commonest one of its script.
_TELLTALES = {
    "zh": [("ja", "[ぁ-ヿ]"), ("zh-Hant", "[們這為會時錯誤車帳後發應]")],
    "ar": [("ur", "[ٹڈڑںے]"), ("fa", "[پچژگکی]")],
    "ru": [("uk", "[іїєґ]"), ("sr", "[ђћџљњј]")],
}
_LETTERS_TO_A_COMMON_WORD = {"ko": 4, "ja": 4, "zh": 3}
_USUAL_LETTERS_TO_A_COMMON_WORD = 9
_SAMPLE = 20_000
_CHARACTERS_A_CALL = 24_000  # the answer is as long as the question, and has to fit a model's output
_SHARE_THAT_MAY_STAY_ENGLISH = 0.1


def report_language(setting: str | None, brief: str) -> str | None:
    """None for English, which needs no translation."""
    tag = language_of(brief) if setting == "auto" else setting
    return None if tag is None or tag.split("-")[0] == "en" else tag


def language_of(text: str) -> str:
    """By script, and among Latin ones by common words. In doubt, English."""
    prose = _NOT_PROSE.sub(" ", text[:_SAMPLE]).lower()
    words = Counter(re.findall(r"[^\W\d]+", prose))
    scores: dict[str, float] = {tag: sum(words[w] for w in common.split()) for tag, common in _COMMON_WORDS.items()}
    scores = {tag: score for tag, score in scores.items() if score > 1 or tag == "en"}  # one word may be a name
    for tag, letters in _letters_by_script(prose).items():
        scores[tag] = letters / _LETTERS_TO_A_COMMON_WORD.get(tag, _USUAL_LETTERS_TO_A_COMMON_WORD)
    best = max(scores, key=scores.__getitem__)
    return next((tag for tag, letters in _TELLTALES.get(best, []) if re.search(letters, prose)), best)


def _letters_by_script(prose: str) -> Counter[str]:
    scripts = (unicodedata.name(letter, "").partition(" ")[0] for letter in prose if not letter.isascii())
    return Counter(_SCRIPTS[script] for script in scripts if script in _SCRIPTS)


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
