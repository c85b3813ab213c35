"""The language that a report is drawn in."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_RIGHT_TO_LEFT = {"ar", "arc", "ckb", "dv", "fa", "he", "iw", "ks", "ps", "sd", "syr", "ug", "ur", "yi"}
_RIGHT_TO_LEFT_SCRIPTS = {"adlm", "arab", "hebr", "nkoo", "rohg", "syrc", "thaa"}


@dataclass(frozen=True)
class Language:
    tag: str = "en"
    phrases: Mapping[str, str] = field(default_factory=dict)

    def say(self, english: str) -> str:
        """All prose passes through here on its way to a page."""
        return self.phrases.get(english.strip(), english)

    @property
    def direction(self) -> str:
        language, *rest = self.tag.lower().split("-")
        script = next((part for part in rest if len(part) == 4 and part.isalpha()), None)
        return "rtl" if (script in _RIGHT_TO_LEFT_SCRIPTS if script else language in _RIGHT_TO_LEFT) else "ltr"


ENGLISH = Language()
