"""Turning a finding's text into weighted terms. It knows English; in other languages it sees no denial."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT
from okstra.crosscheck.findings import Source

Vector = dict[str, float]
_LONGEST_TEXT = 800
_PROMINENCE = [min(1, 30 / position) for position in range(1, 101)]
_HEADLINE_WEIGHT = 1.5
_STEM_LENGTH = 5
_WHOLE_NAME_WEIGHT = 0.7
_RARITY = 0.35
_EXTENSIONS = "py|[jt]sx?|java|kt|go|rs|rb|erb|php|cs|cpp|[ch]|s?css|ya?ml|sql|sh"
_PLACE = re.compile(rf"(?<![\w./-])(?:[\w.-]+/)*([\w.-]+\.(?:{_EXTENSIONS}))\b(?::\d+)*|\blines? \d[\d,-]*")
_HEADLINE_END = re.compile(r"\n|\. | - ")
_WORD = re.compile(r"\w+(?:['’]\w+)?")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=(\w))\1(?<![ls])(?:ed|ing)|ie[sd]|e[sd]?|ing|(?<!s)s|y)$")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = _words("""
    a about actually all already also an and any are as at be because been being both bug but by can cause causes
    causing code consider could currently did do does each either ensure even for from function had has have here how
    however if in instead into is issue issues it its itself just lead leading leads like likely line lines may method
    might more must need needs no nor not of on once one only or other our out over own possible potential potentially
    rather result resulting same should since so some still such than that the their them then there these they this
    those through to use used uses using via was we were what when where whether which while who why will with within
    without would yet you
""")
"""Grammar, and what any finding might say."""


NO_BEARING = FILLER - {"used", "uses"} | _words("always correctly ever fully get gets longer properly really s too")
"""What a denial passes over on its way to the word that it denies."""


CLAUSE_BREAKS = _words("""
    , ; : — although and because but causing if leading since so though when whereas which while
""") | {" - ", " – "}


DENIALS = _words("""
    absence absent arent bypass bypassed bypasses cannot cant doesnt dont forgets forgot isnt lack lacking lacks miss
    misses missing neither never no nobody non nor not nothing nowhere omits omitted skip skipped skips wasnt
    without wont must need needs ought should
""")
"""A wish denies too: what should be validated is not."""


OPPOSITES = [
    pair.split(":")
    for pair in sorted(
        _words("""
    above:below accept:reject accurate:inaccurate acquire:release active:inactive add:remove allow:block allow:deny
    allow:disallow allow:forbid ascending:descending before:after big:small compatible:incompatible complete:incomplete
    connect:disconnect consistent:inconsistent correct:incorrect correct:wrong early:late enable:disable encode:decode
    encrypt:decrypt fast:slow finite:infinite first:last fresh:stale greater:less high:low higher:lower include:exclude
    inclusive:exclusive increase:decrease increment:decrement inside:outside keep:drop large:small larger:smaller
    legal:illegal long:short many:few match:mismatch max:min maximum:minimum mutable:immutable open:close
    overflow:underflow pass:fail positive:negative public:private required:optional secure:insecure
    sensitive:insensitive start:stop succeed:fail success:failure sufficient:insufficient sync:async
    synchronous:asynchronous true:false up:down valid:invalid
""")
    )
]


class FindingText(NamedTuple):
    """What a finding says, kept apart from where: a shared place means little."""

    text: str
    files: list[str]
    """The names of those that it cites or mentions."""


def wording(source: Source) -> FindingText:
    repeats_title = source.detail.startswith(source.title.rstrip(".… "))
    text = (source.detail if repeats_title else f"{source.title}\n{source.detail}")[:_LONGEST_TEXT]
    cited = [evidence.path.replace("\\", "/").rpartition("/")[2] for evidence in source.evidence]
    return FindingText(_PLACE.sub(" ", text), sorted({*cited, *_PLACE.findall(text)} - {"", BRIEF, REPRO_OUTPUT}))


def uninflected(word: str) -> str:
    return _ENDING.sub(r"\1", word)


def stem(word: str) -> str:
    return word if word.isdigit() else uninflected(word)[:_STEM_LENGTH]


def vectors(texts: Sequence[str]) -> list[Vector]:
    """Make a term vector of unit length for each text. A term weighs less, the more of the texts use it."""
    weighed = [_terms(text) for text in texts]
    spread = Counter(term for terms in weighed for term in terms)
    return [_unit({term: weight / spread[term] ** _RARITY for term, weight in terms.items()}) for terms in weighed]


def _terms(text: str) -> Vector:
    """Weigh a text's terms. The headline counts most and late words least, so that no explanation drowns its claim."""
    headline = len(_WORD.findall(_HEADLINE_END.split(text, maxsplit=1)[0]))
    prominences = [_HEADLINE_WEIGHT * each for each in _PROMINENCE[:headline]] + _PROMINENCE[headline:]
    weights: Vector = {}
    mentions: list[str] = []
    for word, prominence in zip(_WORD.findall(text), prominences, strict=False):
        for term, share in _word_terms(word):
            mentions.append(term)
            if term not in weights:
                weights[term] = share * prominence
    return {term: weights[term] * (1 + math.log(count)) for term, count in Counter(mentions).items()}


@lru_cache(maxsize=1 << 14)
def _word_terms(word: str) -> list[tuple[str, float]]:
    """Split a name into terms: each part, and the whole. `getUserId` and `get_user_id` give the same."""
    if word[-3:].lower() in ("n't", "n’t"):
        return []
    parts = [part.lower() for part in _NAME_PART.findall(re.split("['’]", word)[0])]
    terms = [(stem(part), 1 / math.sqrt(len(parts))) for part in parts if part not in FILLER]
    return [*terms, ("_".join(parts), _WHOLE_NAME_WEIGHT)] if len(parts) > 1 else terms


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}
