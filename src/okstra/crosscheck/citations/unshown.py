"""Whether a worker opened the code. It did if it quotes a line that its prompt did not show."""

import re
from collections.abc import Iterator

from okstra.crosscheck.citations.quotes import fold, read_quote
from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT, Evidence, EvidenceStatus
from okstra.model.code import Files

_PARTS_OF_A_QUOTE = re.compile(r"\n[-+]?|\.{3,}|…")
_TWO_WORDS = re.compile(r"\w\W+\w")


class Unshown:
    """The lines of `code` that can be known only by reading it: `prompt` lacks them, and they are not a mere `}`."""

    def __init__(self, code: Files, prompt: str) -> None:
        self._code = code
        self._prompt = _bare(prompt)
        self._files: dict[str, dict[str, str]] = {}

    def quoted_in(self, evidence: Evidence) -> bool:
        """Whether the quote holds such a line, or a few words of one that the prompt does not have anywhere."""
        is_of_the_code = evidence.side != "base" and evidence.path not in (BRIEF, REPRO_OUTPUT)
        if not (is_of_the_code and evidence.status is EvidenceStatus.VERIFIED):  # a guess seldom has its line right
            return False
        quote = _bare(evidence.quote)
        if quote in self._prompt:
            return False
        parts = _PARTS_OF_A_QUOTE.split(f"\n{evidence.quote}")
        fragments = [_bare(part) for part in parts if _TWO_WORDS.search(part) and self._is_unshown(part)]
        return any(
            (bare in quote and self._is_unshown(line)) or any(part in bare for part in fragments)
            for line, bare in self._lines(evidence.path).items()
        )

    def paths(self) -> Iterator[str]:
        """The files that have such a line."""
        return (path for path in self._code.paths() if any(map(self._is_unshown, self._lines(path))))

    def _is_unshown(self, line: str) -> bool:
        return _bare(line) not in self._prompt and not read_quote(line).slight

    def _lines(self, path: str) -> dict[str, str]:
        """Map each line of a file to its bare form."""
        if path not in self._files:
            text = self._code.text(path) or ""
            self._files[path] = {} if "\0" in text else {line: _bare(line) for line in text.split("\n")}
        return self._files[path]


def _bare(text: str) -> str:
    """Drop white space, and the backslashes that a line gains where a prompt holds it as JSON."""
    return fold(text).replace(" ", "").replace("\\", "")
