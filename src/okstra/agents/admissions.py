"""Words in which a worker admits that it never saw the code. It must neither pass that code nor vote a finding down.

An honest worker lists its unknowns in much the same words, and rejecting it costs a second call. What tells them apart
is whether all the code is meant, and whether the failure happened or is only supposed.
"""

import re

_READ_AT_EACH_END = 20_000
_UNABLE = (
    r"(?:could ?n[o']t|can ?n?[o']t|unable to|n[o']t able to|failed to|(?:do|did) ?n[o']t have(?: any)?|no)"
    r" (?:direct |read |(?:the )?(?:ability|permissions?|way|tools?) to )?"
)
_WHOLE = r"(?:code ?base|repo(?:sitory)?|diff|work(?:ing)? ?(?:space|tree|directory))"
_THE_CODE = (
    rf"(?:(?:any|of|the|this|your|changed) )*(?:{_WHOLE}|(?:source )?(?:code|files)|any file)"
    r"(?:(?:'s)? (?:source )?(?:code|files|contents?|directory|folder|root))?"
)
# Any other word narrows it: `the code of the library`, `the files in node_modules`, `the repository settings`.
_AND_NO_LESS = (
    r"(?=\s*(?:$|[\"\\\n.,:;!()—–]|- )"
    r"| (?:because|so|and|or|but|as|since|due|owing|after|without|via|through|during|at|here|itself|directly|right|yet"
    r"|when|you|needed|required|provided|currently|(?:under|being) review\w*|(?:with|using) (?:\w+ ){0,3}tools?"
    r"|(?:to|for(?: this| the)?) (?:review|verify|check|analy|confirm|inspect|examine|perform|complete|task)\w*"
    rf"|(?:in|within|inside|from|on|of) (?:this|here|my|your|(?:the )?(?:current|sandbox\w*|project|disk|{_WHOLE})))\b"
    r"| (?:in|under|from) /)"
)
_THE_REST = r"[^\"\n]{0,200}"
_SUPPOSED = r"\b(?:if|when|whether|unless)\b(?:(?!\b(?:I|we|because|since|as|so|but)\b)[^\"\\\n.,:;(—–])*"
_COULD_NOT_READ = re.compile(
    rf"{_SUPPOSED}|(?P<admission>(?:{_UNABLE}(?:read|access|open|see|view|inspect) (?:to )?{_THE_CODE}{_AND_NO_LESS}"
    rf"|\b{_WHOLE} (?:could ?n[o']t be (?:read|accessed|opened)|(?:is|was) (?:not |in)accessible)\b"
    rf"|(?:{_UNABLE}|did ?n[o']t )(?:read|review|analy[sz]e|examine|inspect) "
    rf"(?:anything|the (?:changes?|patch|pull request)|{_THE_CODE}){_AND_NO_LESS}){_THE_REST})",
    re.IGNORECASE,
)
_ITSELF_COULD_NOT_READ = re.compile(
    rf"(?P<admission>(?:\bI(?: am| was| have| had|'m)? ?|(?<=\")(?=unable to \w+ the repo)){_UNABLE}"
    rf"(?:read|access|open) (?:to )?{_THE_CODE}{_AND_NO_LESS}{_THE_REST})",
    re.IGNORECASE,
)
_CURLY_APOSTROPHE = re.compile(r"’|\\u2019")


def admission_in(text: str) -> str | None:
    """`unable to open the files`, `the diff could not be read` or `did not review anything`, and what follows it."""
    return _search(_COULD_NOT_READ, text)


def admission_among_claims(text: str) -> str | None:
    """Only of the worker itself, since a finding may well say that the program under review cannot read something."""
    return _search(_ITSELF_COULD_NOT_READ, text)


def _search(wording: re.Pattern[str], text: str) -> str | None:
    ends = text if len(text) <= 2 * _READ_AT_EACH_END else f"{text[:_READ_AT_EACH_END]}\n{text[-_READ_AT_EACH_END:]}"
    said = (found["admission"] for found in wording.finditer(_CURLY_APOSTROPHE.sub("'", ends)))
    return next(filter(None, said), None)
