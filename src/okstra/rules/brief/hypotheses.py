"""What the author of a brief guessed at, and the reporter has not confirmed."""

import re
from collections.abc import Iterator, Sequence

from okstra.model.brief import Hypothesis
from okstra.rules.brief.entries import read_entries
from okstra.rules.brief.sections import Section

_MARKER = re.compile(r"\b(?:(intent)[-_ ]check|conversion[-_ ]block)[*_`]{0,2}:[*_`]{0,2}", re.IGNORECASE)
_CONFIRMED = re.compile(r"\[confirmed\b", re.IGNORECASE)


def read_hypotheses(sections: Sequence[Section]) -> list[Hypothesis]:
    found = []
    for section in sections:
        prose = [line for line in section.lines if not line.is_code]
        if any(_MARKER.search(line.text) for line in prose):
            found += [hypothesis for entry in read_entries(prose) for hypothesis in _open_in(entry.text)]
    return list(dict.fromkeys(found))


def _open_in(entry: str) -> Iterator[Hypothesis]:
    lead_in, *rest = _MARKER.split(entry)
    for index, (is_intent, text) in enumerate(zip(rest[::2], rest[1::2], strict=True)):
        confirmed = _CONFIRMED.search(text) or (index == 0 and _CONFIRMED.search(lead_in))
        if text.strip() and not (is_intent and confirmed):
            yield Hypothesis(kind="intent-check" if is_intent else "conversion-block", text=text.strip(" -"))
