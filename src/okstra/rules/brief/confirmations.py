"""What the reporter's confirmations say."""

import re

from okstra.model.brief import Brief

_SCOPE = re.compile(r"\bscope\b", re.IGNORECASE)
_WITHHELD = re.compile(
    r"(?:\bnot|n[’']t|\bnever|\bto be|\bplease|\bneeds?)\W+(?:\w+\W+){0,2}(?:confirm|agree|approv|settl|decid|final)"
    r"|\b(?:un(?:confirmed|clear|known|decided)|pending|awaiting|tbd|todo|rejected|still open)\b"
    r"|(?:\?|[:?]\W*(?:no|false|not yet|open))\W*$",
    re.IGNORECASE,
)


def confirms_scope(brief: Brief) -> bool:
    """An entry about the scope counts unless some entry about it holds back."""
    about = [entry for entry in brief.confirmations if _SCOPE.search(entry.lower().replace("out of scope", ""))]
    return bool(about) and not any(_WITHHELD.search(entry) for entry in about)
