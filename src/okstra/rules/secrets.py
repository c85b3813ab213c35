"""What the name of an environment variable says about its value."""

import re

_SECRET_WORD = (
    r"(?:KEY(?!BOARD|CLOAK|MAP|RING)|TOKEN(?!I[SZ]E)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|COOKIE"
    r"|(?:^|_)(?:AUTH|PASS|PAT)(?=_|$)|_PWD?$)"
)
_ANYWHERE = re.compile(_SECRET_WORD, re.IGNORECASE)
_AT_THE_END = re.compile(rf"{_SECRET_WORD}S?(?:_?\d+|_BASE)?$", re.IGNORECASE)
_KEY_THAT_NAMES = re.compile(
    r"(?:PROJECT|TASK|ISSUE|SPACE|CACHE|OBJECT|PARTITION|ROUTING|SORT|PUB(?:LIC)?)_?KEYS?$", re.IGNORECASE
)


def may_be_secret(name: str) -> bool:
    """For withholding it from a program, where a wrong guess costs little."""
    return bool(_ANYWHERE.search(name))


def is_secret(name: str) -> bool:
    """For redacting its value, where a wrong guess spoils prompts and quotes: not `TOKEN_URL` or `PROJECT_KEY`."""
    return bool(_AT_THE_END.search(name)) and not _KEY_THAT_NAMES.search(name)
