"""Words in which a worker admits that it never saw the code. It must neither pass that code nor vote a finding down."""

import re

_READ_AT_EACH_END = 20_000
_UNABLE = (
    r"(?:could ?n[o'’]t|can ?n?[o'’]t|unable to|n[o'’]t able to|failed to|(?:do|did) ?n[o'’]t have(?: any)?|no)"
    r" (?:direct |read )?"
)
_THE_CODE = (
    r"(?:(?:any|of|the|this|your) )*"
    r"(?:code ?base|(?:source )?(?:code|files)|repo(?:sitory)?|diff|work ?(?:space|tree))\b"
)
_CLAUSE_ENDS = r"[\"\n.,:;]| (?:because|so|and)\b| \("
_COULD_NOT_READ = re.compile(
    rf"{_UNABLE}(?:read|access|open|see|view|inspect) (?:to )?{_THE_CODE}"
    r"(?![ -](?:of|for|that|which|under|behind|changes?|history|hosting|path|generated)\b)[^\"\n]{0,200}"
    r"|\b(?:repository|code ?base|diff|work ?(?:space|tree))"
    r" (?:could ?n[o'’]t be (?:read|accessed|opened)|(?:is|was) (?:not |in)accessible)\b[^\"\n]{0,200}"
    rf"|(?:{_UNABLE}|did ?n[o'’]t )(?:read|review|analy[sz]e|examine|inspect) "
    rf"(?:anything|the (?:changes?|patch|pull request)|{_THE_CODE})(?={_CLAUSE_ENDS})[^\"\n]{{0,200}}",
    re.IGNORECASE,
)
_ITSELF_COULD_NOT_READ = re.compile(
    rf"(?:\bI(?: am| was| have| had|['’]m)? ?|(?<=\")(?=unable to \w+ the repo)){_UNABLE}"
    rf"(?:read|access|open) (?:to )?{_THE_CODE}(?={_CLAUSE_ENDS})[^\"\n]{{0,200}}",
    re.IGNORECASE,
)


def admission_in(text: str) -> str | None:
    """`unable to open the files`, `the diff could not be read` or `did not review anything`, and what follows it."""
    return _search(_COULD_NOT_READ, text)


def admission_among_claims(text: str) -> str | None:
    """Only of the worker itself, since a finding may well say that the program under review cannot read something."""
    return _search(_ITSELF_COULD_NOT_READ, text)


def _search(wording: re.Pattern[str], text: str) -> str | None:
    found = wording.search(text[:_READ_AT_EACH_END]) or wording.search(text[-_READ_AT_EACH_END:])
    return found[0] if found else None
