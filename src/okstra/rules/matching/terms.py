"""A finding as weighted terms, so that the product of two is their likeness."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from okstra.model.evidence import BRIEF, REPRO_OUTPUT
from okstra.model.findings import Source
from okstra.rules.matching.vocabulary import FILLER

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


class Wording(NamedTuple):
    """What a finding says, kept apart from where: a shared place means little."""

    text: str
    files: list[str]
    """The names of those that it cites or mentions."""


def wording(source: Source) -> Wording:
    repeats_title = source.detail.startswith(source.title.rstrip(".… "))
    text = (source.detail if repeats_title else f"{source.title}\n{source.detail}")[:_LONGEST_TEXT]
    cited = [evidence.path.replace("\\", "/").rpartition("/")[2] for evidence in source.evidence]
    return Wording(_PLACE.sub(" ", text), sorted({*cited, *_PLACE.findall(text)} - {"", BRIEF, REPRO_OUTPUT}))


def uninflected(word: str) -> str:
    return _ENDING.sub(r"\1", word)


def stem(word: str) -> str:
    return word if word.isdigit() else uninflected(word)[:_STEM_LENGTH]


def vectors(texts: Sequence[str]) -> list[Vector]:
    """Of unit length. A term weighs less, the more of the texts use it."""
    weighed = [_terms(text) for text in texts]
    spread = Counter(term for terms in weighed for term in terms)
    return [_unit({term: weight / spread[term] ** _RARITY for term, weight in terms.items()}) for terms in weighed]


def _terms(text: str) -> Vector:
    """The headline counts most and late words least, so that no explanation drowns its claim."""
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
    """`getUserId` and `get_user_id` give the same terms: each part, and the whole name."""
    if word[-3:].lower() in ("n't", "n’t"):
        return []
    parts = [part.lower() for part in _NAME_PART.findall(re.split("['’]", word)[0])]
    terms = [(stem(part), 1 / math.sqrt(len(parts))) for part in parts if part not in FILLER]
    return [*terms, ("_".join(parts), _WHOLE_NAME_WEIGHT)] if len(parts) > 1 else terms


def _unit(vector: Vector) -> Vector:
    length = math.hypot(*vector.values())
    return {term: weight / length for term, weight in vector.items()}
