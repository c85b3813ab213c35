"""Which language a report is wanted in."""

import re
import unicodedata
from collections import Counter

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
