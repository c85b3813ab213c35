"""Telling a secret: by the name of its environment variable, or by its form."""

import re
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

REDACTED = "[redacted]"
# Shorter values are words such as `postgres`, and replacing those everywhere would spoil prompts and quotes.
LONG_SECRET = 16
_DISTINCT = 8

_SECRET_WORD = (
    r"(?:KEY(?!BOARD|CLOAK|MAP|RING)|TOKEN(?!I[SZ]E)|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|COOKIE"
    r"|(?:^|_)(?:AUTH|PASS|PAT)(?=_|$)|_PWD?$)"
)
_ANYWHERE = re.compile(_SECRET_WORD, re.IGNORECASE)
_AT_THE_END = re.compile(rf"{_SECRET_WORD}S?(?:_?\d+|_BASE)?$", re.IGNORECASE)
_KEY_THAT_NAMES = re.compile(
    r"(?:PROJECT|TASK|ISSUE|SPACE|CACHE|OBJECT|PARTITION|ROUTING|SORT|PUB(?:LIC)?)_?KEYS?$", re.IGNORECASE
)
_NAMES_A_WEBHOOK = re.compile(r"WEB_?HOOK|(?:^|_)HOOK|(?:SLACK|DISCORD|TEAMS)_UR[LI]$|_DSN$", re.IGNORECASE)
_WEB_ADDRESS = re.compile(r"https?://(?!localhost\b|127\.)[^\s/]+/(?P<path>\S+)")


def _after(prefix: str, secret: str) -> re.Pattern[str]:
    """A key that begins a word, or a line within JSON. With the look-behind second, the search is a quick one."""
    opening, rest = prefix[:2], prefix[2:]
    return re.compile(rf"{opening}(?:(?<![A-Za-z0-9]..)|(?<=\\[nt]..)){rest}(?P<secret>{secret})", re.ASCII)


_PATH = r"[\w/@.=&?%~+-]{15,}\w"
_KEYS = (
    _after("sk-(?:ant-|proj-|or-|svcacct-|admin-)", r"[\w-]{32,}"),
    _after("sk-", "[A-Za-z0-9]{32,}"),
    _after("xai-", "[A-Za-z0-9]{40,}"),
    *(_after(prefix, r"\w{30,}") for prefix in ("gh[opsur]_", "github_pat_")),
    _after("gl(?:pat|dt|rt|ptt)-", r"[\w-]{20,}"),
    *(_after(prefix, r"\d[\w-]{20,}") for prefix in ("xox[abeprs]-", "xapp-")),
    _after("AIza", r"[\w-]{35}"),
    *(_after(prefix, r"[A-Z2-7]{16}\b") for prefix in ("AKIA", "ASIA")),
    *(_after(f"{kind}k_live_", "[A-Za-z0-9]{24,}") for kind in "rs"),
    _after("npm_", "[A-Za-z0-9]{36}"),
    _after("pypi-AgE", r"[\w-]{50,}"),
    _after("hf_", "[A-Za-z]{34}"),
    _after(r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    _after(r"hooks\.(?:slack|zapier)\.com/(?:services|workflows|triggers|hooks/catch)/", _PATH),
    _after(r"discord(?:app)?\.com/api(?:/v\d+)?/webhooks/", _PATH),
    _after(r"office(?:365)?\.com/webhook(?:b2)?/", _PATH),
    _after(r"chat\.googleapis\.com/v1/spaces/[\w-]+/messages\?", _PATH),
    _after(r"api\.telegram\.org/bot", r"\d+:[\w-]{30,}"),
)
_PASSWORDS = (
    # In a URL it ends at the last @ before the host, since people leave @ and / in it unescaped. A port is none.
    re.compile(r"//(?<=://)[^\s/:\"']*:(?!\d+[/?#\"',])(?P<secret>[^\s\"]{1,200}?)(?=@[^\s/@\"',]*(?:[\s/\"',]|$))"),
    re.compile(r"(?<![\w.-])[\w.-]+:(?P<secret>\S{1,200}?)(?=@(?:tcp|unix)\()"),  # as Go's MySQL driver has it
    re.compile(r"(?i)(?:password|passwd|(?<=[;?&])pwd)=(?P<secret>[^\s&;\"']*[^\s&;\"',)])"),
)
_CREDENTIALS = (
    _after("Bearer ", r"[\w.~+/=-]{16,}"),
    _after("eyJ", r"[\w-]{10,500}\.eyJ[\w-]+\.[\w-]*"),
    re.compile(r"(?i)(?:[?&](?:sig|token|key|access_token|api_?key)=)(?P<secret>[\w.%~+/-]{16,})"),
    re.compile(r"""(?i)(?:password|passwd|secret|_token|api_?key|access_key)(?:=|["']: ?)["'](?P<secret>[^\s"']+)"""),
    re.compile(r"_(?:SECRET|TOKEN|PASS|(?:API|ACCESS|SECRET)_KEY)=(?P<secret>[^\s\"']+)"),
    re.compile(r"(?:WEBHOOK|_HOOK)\w{0,40}[\"']?[=:] ?[\"']?https?://[^\s/]+/(?P<secret>[^\s\"']+)"),
    re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?P<secret>[\w+/=\s\\:,-]+?(?=-----END)|[\w+/=\s\\]{40,})"),
)
_PLACEHOLDER = re.compile(r"\$?\{.*\}|\$[A-Z_]+|%(?:\(\w+\))?s|<.*>|\*+|None|password|.*EXAMPLE|\[redacted\].*")


def may_be_secret(name: str) -> bool:
    """Whether to withhold the variable from a program, where a wrong guess costs little."""
    return bool(_ANYWHERE.search(name))


def is_secret(name: str) -> bool:
    """Whether to redact the variable's value. A wrong guess spoils quotes, so `TOKEN_URL` and `PROJECT_KEY` are not."""
    return bool(_AT_THE_END.search(name)) and not _KEY_THAT_NAMES.search(name)


def secrets_in_variable(name: str, value: str) -> list[str]:
    """The secret parts of a variable that holds an address, each long enough to replace wherever it stands.

    A short password alone may be any word, so it comes with what stands before it.
    """
    if _NAMES_A_WEBHOOK.search(name) and (hook := _WEB_ADDRESS.fullmatch(value.strip())):
        return [hook[0], *[hook["path"]] * (len(hook["path"]) >= LONG_SECRET)]
    found: list[str] = []
    for match in _passwords(value):
        password, whole = match["secret"], match[0]
        if len(password) >= LONG_SECRET:
            found += dict.fromkeys([password, unquote(password)])
        elif not whole.startswith(f"//{password}:"):  # postgres:postgres is a default, and stands in code too
            login = whole.removeprefix("//")
            found.append(login if len(login) >= _DISTINCT and not login.startswith(":") else whole)
    return found


def without_keys(text: str) -> str:
    """The text without the keys and webhook addresses that their form gives away. Lines and quotes stay whole."""
    for pattern in _KEYS:
        text = pattern.sub(_struck_out, text)
    return text


def without_secrets(output: str, variables: Mapping[str, str]) -> str:
    """A program's output without keys and passwords. Not for code, where passwords are mostly test data."""
    for pattern in (*_PASSWORDS, *_CREDENTIALS):
        output = pattern.sub(_struck_out, output)
    known = {secret for name, value in variables.items() for secret in _printable_secrets(name, value)}
    for secret in sorted(known, key=len, reverse=True):
        output = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", REDACTED, output)
    return without_keys(output)


def _printable_secrets(name: str, value: str) -> Iterator[str]:
    """A variable's secrets as a program may print them, but for those that could be any word, number or path."""
    yield from secrets_in_variable(name, value)
    passwords = [match["secret"] for match in _passwords(value) if value.count(match["secret"]) == 1]
    for password in (*passwords, *map(unquote, passwords), *[value.strip()] * is_secret(name)):
        is_plain = password.isdigit() or (password.isalpha() and password.islower())
        if len(password) > (_DISTINCT if is_plain else 4) and not password.startswith("/"):
            yield password


def _passwords(value: str) -> list[re.Match[str]]:
    found = (match for pattern in _PASSWORDS for match in pattern.finditer(value))
    return [match for match in found if not _PLACEHOLDER.fullmatch(match["secret"])]


def _struck_out(match: re.Match[str]) -> str:
    """The match with its secret redacted, and what shows the kind of secret kept."""
    if _PLACEHOLDER.fullmatch(match["secret"]):
        return match[0]
    text, (start, end) = match.string, match.span("secret")
    return text[match.start() : start] + REDACTED + text[end : match.end()]
