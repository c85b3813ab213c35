"""Telling when two findings use the same words to say opposite things.

A text is cut into clauses, and each clause notes which of its words it denies. Explanations state both sides ("it is
checked here, but not checked there"), so only the opening clauses are held against each other, unless the two findings
read almost alike.
"""

import re
from collections.abc import Set
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

from okstra.crosscheck.matching.terms import CLAUSE_BREAKS, DENIALS, NO_BEARING, OPPOSITES, stem, uninflected

_READ_LENGTH = 400
_ALIKE = 0.55
_ALMOST_THE_SAME = 0.8

_SENTENCE_END = re.compile(r"\n|[.!?]\s")
_TOKEN = re.compile(r"\w+|[,;:](?!\w)|—| [-–] ")
_DENYING_PHRASE = re.compile(r"!=|\b(?:[a-z]{2,6}n['’]t|(?:fail(?:s|ed|ing|ure)?|unable|neglects?) to)\b")
_UN_WORD = re.compile(r"un(?!i[qtofvx]|der|til|less)(\w{3,})")
_POSITIVES = {uninflected(other): stem(word) for word, other in OPPOSITES}


class _Clause(NamedTuple):
    words: tuple[str, ...]
    denied: frozenset[str]

    def opposes(self, other: Self, overlap: float) -> bool:
        """Whether one clause denies what the other affirms.

        Denials cancel out in pairs: "no token validation" agrees with "token not validated".
        """
        flipped = (self.denied ^ other.denied).intersection(self.words, other.words)
        return (
            len(flipped) % 2 == 1
            and _overlap(set(self.words), set(other.words)) >= overlap
            and any(word in flipped for word, _ in set(self.neighbours()).intersection(other.neighbours()))
        )

    def neighbours(self) -> list[tuple[str, str]]:
        """Each word with each word next to it; a lone word, with nothing."""
        return [*pairwise(self.words), *pairwise(reversed(self.words))] or [(self.words[0], "")]


class _Passage(NamedTuple):
    clauses: frozenset[_Clause]
    words: frozenset[str]

    @classmethod
    def of(cls, clauses: list[_Clause]) -> Self:
        return cls(frozenset(clauses), frozenset().union(*(clause.words for clause in clauses)))

    def is_same_but_opposed(self, other: Self) -> bool:
        if _overlap(self.words, other.words) < _ALMOST_THE_SAME:
            return False
        ours, theirs = self.clauses - other.clauses, other.clauses - self.clauses
        return any(clause.opposes(counterpart, _ALMOST_THE_SAME) for clause in ours for counterpart in theirs)


class _Text(NamedTuple):
    opening: _Clause | None
    headline: _Passage
    whole: _Passage

    @classmethod
    def of(cls, text: str) -> Self:
        sentences = list(filter(None, map(_clauses, _SENTENCE_END.split(_plain(text)))))
        clauses = [clause for sentence in sentences for clause in sentence]
        opening = next((clause for clause in clauses if len(clause.words) > 1), None)  # "Bug:" claims nothing
        return cls(opening, _Passage.of(sentences[0] if sentences else []), _Passage.of(clauses))

    def contradicts(self, other: Self) -> bool:
        return (
            bool(self.opening and other.opening and self.opening.opposes(other.opening, _ALIKE))
            or self.headline.is_same_but_opposed(other.headline)
            or self.whole.is_same_but_opposed(other.whole)
        )


class Assertions:
    """What one or more findings say."""

    def __init__(self, text: str) -> None:
        read = _Text.of(text[:_READ_LENGTH])
        self._texts = {read}
        # Texts contradict each other only where one denies a word that the other affirms, next to the same word.
        self._affirmed: set[tuple[str, str]] = set()
        self._denied: set[tuple[str, str]] = set()
        for clause in read.whole.clauses:
            for pair in clause.neighbours():
                (self._denied if pair[0] in clause.denied else self._affirmed).add(pair)

    def contradicts(self, other: Self) -> bool:
        if self._denied.isdisjoint(other._affirmed) and other._denied.isdisjoint(self._affirmed):
            return False
        return any(ours.contradicts(theirs) for ours in self._texts for theirs in other._texts)

    def absorb(self, other: Self) -> None:
        self._texts |= other._texts
        self._affirmed |= other._affirmed
        self._denied |= other._denied


def _overlap(first: Set[str], second: Set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second)) if first else 0


def _plain(text: str) -> str:
    """Lower the text, and spell every denial as one word."""
    return _DENYING_PHRASE.sub(" not ", text.lower()).replace("instead of", ", not").replace("rather than", ", not")


def _clauses(sentence: str) -> list[_Clause]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(sentence):
        if token in CLAUSE_BREAKS:
            parts.append([])
        elif token in DENIALS or token not in NO_BEARING:
            parts[-1].append(token)
    return [_clause(part) for part in parts if not DENIALS.issuperset(part)]


def _clause(tokens: list[str]) -> _Clause:
    """Read which of its words a clause denies.

    A denial falls on the next word or, at the end of the clause, on the last. A word's first mention counts.
    """
    readings = []
    pending = False
    for token in tokens:
        if token in DENIALS:
            pending = not pending
        else:
            word, is_opposite = _positive(token)
            readings.append((word, pending != is_opposite))
            pending = False
    word, is_denied = readings.pop()
    readings.append((word, is_denied != pending))
    denied = frozenset([word for word, is_denied in dict(reversed(readings)).items() if is_denied])
    return _Clause(tuple([word for word, _ in readings]), denied)


@lru_cache(maxsize=1 << 14)
def _positive(word: str) -> tuple[str, bool]:
    """A word's stem, and whether the word denies it: `unsafe` is not safe, and `disabled` not enabled."""
    if positive := _POSITIVES.get(uninflected(word)):
        return positive, True
    if prefixed := _UN_WORD.match(word):
        return stem(prefixed[1]), True
    return stem(word), False
