"""Which phase a new task starts in, judged from the brief's wording.

In doubt it is requirements discovery, which can send the task on to any other.
"""

import re
from collections.abc import Sequence

from okstra.model.brief import Brief
from okstra.run.brief.entries import read_entries, scan
from okstra.run.brief.front_matter import split_front_matter
from okstra.run.brief.sections import BriefSection, Topic, split_sections

_OPENING_CHARACTERS = 1500
_READ_CHARACTERS = 50_000


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE | re.VERBOSE)


_TRACE = re.compile(
    r"""Traceback\ \(most\ recent\ call | ^[ \t]*File\ ".{1,200}",\ line\ \d | ^[ \t]+at\ \S.{0,200}:(?:line\ )?\d+\)?$
    | ^panic:\  | \ panicked\ at\  | ^Exception\ in\ thread | Segmentation\ fault | ^[\w.]{1,80}(?:Error|Exception):\ \S
    | ^FAILED\ | ^(?:fatal|error)(?:\[E\d+\])?:\ | :\d+:in\ [`']""",
    re.MULTILINE | re.VERBOSE,
)
_FAILURE = _pattern(
    r"""\b(?: (?<!for\ )(?<!of\ )fail(?:s|ed|ing)?
    | crash(?:es|ed|ing)?(?!\ (?:report|log|recovery)) | broken? | breaks | hangs | hanging
    | freezes | frozen | stuck | segfault\w* | panics | deadlock\w* | leak(?:s|ing)? | regress(?:ion|ed)(?!\ test)
    | flaky | tim(?:es|ed|ing)\ out | throw(?:s|ing) | raises | dies | wrong(?:ly)? | incorrect(?:ly)? | corrupt\w*
    | bug(?!\ (?:track|report\ form)) | out\ of\ memory | (?:charged|sent|counted|applied|created)\ twice | off\ by\ one
    | double[-\ ]charg\w+ | disappears? | no\ longer | stop(?:s|ped)\ working
    | not\ (?:working|responding|loading|being)
    | (?:does|do|did|is|wo|will)\ ?n[o']?t\ (?:(?:the|my|it|this)\ (?:\w+\ ){0,3})?
      (?:work|load|start|open|build|compile|respond|save|update|show|render|run|pass) | does\ nothing
    | (?:can'?t|cannot|unable\ to)\ (?:log|sign|connect|open|start|load|save|read|find|install|build|check)
    | (?:returns?|returning|gives?|gets?|getting|got|shows?|with|http)\ (?:an?\ )?(?:[45]\d\d|errors?|exception|nan)
    | [45]\d\d\ (?:errors?|on|when) | (?:errors?|exception|failure|timeout)\ (?:when|while|on|after|during|out)
    | (?-i:[A-Z]\w+(?:Error|Exception)) | (?:should|expected)\b.{1,80}\bbut
    | schlägt\ fehl | stürzt | funktioniert\ nicht | échoue | plante | falla | falha | падает | не\ работает )\b
    | 실패(?:합|해|한|함|했) | (?:오류|에러)가 | 안\ ?(?:됩|돼|됨) | 失敗し | エラーが | 落ち | 失败 | 报错 | 崩溃"""
)
_CHANGE = _pattern(
    r"""^(?:please\ |let'?s\ |(?:can|could|would)\ (?:you|we)\ (?:please\ )?)?
    (?: add | implement | create | build | write | introduce | support | allow | enable | make | refactor | rename
    | remove | delete | drop | replace | migrate | move | extract | split | merge | upgrade | update | bump | improve
    | optimi[sz]e | speed\ up | simplify | clean | document | handle | show | log(?!\ ?in) | retry | use | let | change
    | convert | port | expose | prevent | reject | validate | return | raise | throw | send | notify | warn | cache
    | design | feat(?:ure)? | enhancement | proposal | chore )\b
    (?!\ me\b)"""
)
# In “add to cart does nothing”, the opening verb is only the name of what fails.
_NAME_THAT_FAILS = _pattern(
    r"""^\w+(?:\ (?!that|when|if|so|because|which|sure|a\ |an\ |the\ )\w+){0,3}
    \ (?:fail(?:s|ed)|crashes|hangs|throws|breaks|broke|is|does|doesn't|times\ out|returns)\b"""
)
_WISH = _pattern(
    r"\b(?:should|must|shall|(?:i|we|users?)\ (?:want|need)|(?:would|'d)\ (?:like|be\ nice))\b(?!.*\bbut\b)"
)
_QUESTION = _pattern(
    r"""[?？]\W*$ | ^(?:how|what|where|which|who|why|explain|describe|tell\ me|show\ me|walk\ me)\b
    | ^(?:is|are|does|do|when\ (?:is|are|do|does))\ (?!not\b)"""
)
_ASKS_FOR_A_CAUSE = _pattern(
    r"\b(?:why(?!\ (?:do|did|would)\ we)|how\ come|caus(?:es|ed|ing)|what'?s\ wrong)\b|왜|なぜ|为什么"
)
_TAG = re.compile(r"^\W*(?:[A-Z][A-Z\d]+-\d+\W+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?。？])\s+|\n\n+")


def entry_phase(brief: Brief, *, reproducible: bool = False) -> str:
    """Choose the first phase.

    A brief that is `reproducible` comes with a command to show its failure, whatever words it has for that.
    """
    _, body = split_front_matter(brief.text[:_READ_CHARACTERS], [])
    sections = split_sections(list(scan(body)))
    sentences = _opening_sentences(brief.title, sections)
    if sentences and _orders_change(sentences[0]):
        return "requirements-discovery"
    if reproducible or _has_symptoms(sections) or _reports_failure(sentences):
        return "error-analysis"
    only_asks = any(map(_QUESTION.search, sentences)) and not any(map(_wants_change, sentences)) and not brief.items
    return "question" if only_asks else "requirements-discovery"


def _opening_sentences(title: str, sections: Sequence[BriefSection]) -> list[str]:
    background = [section for section in sections if section.topic in (None, Topic.BACKGROUND)]
    prose = "\n".join(line.text for section in background for line in section.lines if not line.is_code).strip()
    opening = prose if " ".join(prose[:500].split()).startswith(title.rstrip("…")) else f"{title}\n\n{prose}"
    sentences = _SENTENCE_END.split(opening[:_OPENING_CHARACTERS].replace("’", "'"))
    return [_TAG.sub("", " ".join(sentence.split())) for sentence in sentences if sentence.strip()]


def _has_symptoms(sections: Sequence[BriefSection]) -> bool:
    filled_in = any(section.topic is Topic.SYMPTOM and read_entries(section.lines) for section in sections)
    return filled_in or any(_TRACE.search(line.text) for section in sections for line in section.lines)


def _reports_failure(sentences: Sequence[str]) -> bool:
    """Whether the sentences report a failure.

    A failure named after a wish is the reason for a change, and one inside a question is only supposed.
    """
    for sentence in sentences:
        if _wants_change(sentence):
            return False
        if _FAILURE.search(sentence) and (not _QUESTION.search(sentence) or _ASKS_FOR_A_CAUSE.search(sentence)):
            return True
    return False


def _wants_change(sentence: str) -> bool:
    return _orders_change(sentence) or bool(_WISH.search(sentence) and not _QUESTION.search(sentence))


def _orders_change(sentence: str) -> bool:
    return bool(_CHANGE.match(sentence)) and not _NAME_THAT_FAILS.match(sentence)
