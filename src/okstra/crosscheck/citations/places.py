"""How agents, compilers, stack traces and code hosts spell a place. Whether one is a citation is decided elsewhere."""

import heapq
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import filterfalse, takewhile
from operator import eq
from typing import Literal, NamedTuple
from urllib.parse import unquote

from okstra.crosscheck.evidence import BRIEF, REPRO_OUTPUT
from okstra.model.words import folded

_EXTENSIONS = frozenset(
    """
    adoc asm astro awk bash bat bazel bzl c cc cfg cjs clj cljs cmake conf cpp cs cshtml csproj css csv cts cu cxx
    dart dockerfile ejs el elm erb erl ex exs f90 feature fs go gql gradle graphql groovy h haml hbs hcl heex hh hpp
    hs htm html ini ipynb j2 java jinja jl js json jsonc jsonl jsp jsx kt kts less lock lua m md mdx mjs mk ml mli
    mm mts nim nix php pl pm prisma properties proto ps1 py pyi pyx r rake razor rb rs rst sass sbt scala scss sh
    sol sql sv svelte swift tex tf toml tpl ts tsv tsx twig txt vb vim vue xaml xml yaml yml zig zsh
    """.split()  # noqa: SIM905
)
_PLAIN_NAMES = re.compile(
    r"(?:(?:Make|Docker|Container|Gem|Rake|Jenkins|Just|Proc|Vagrant)file|BUILD|README|LICENSE|go\.mod|\.env|\.\w+ignore)\b"
)
_ON_DISK = re.compile(r"\.\.?[/\\]|~/|/(?:etc|home|proc|root|Users)/")  # whatever the name that follows
_PRODUCT = re.compile(r"(?:[Nn]ode|Vue|Next|Nuxt|React|Express|Three|D3)\.js")
_STARTS_WITH_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}/")
# Countries' domains that are also extensions; on these ports they are taken for hosts.
_DOMAINS, _WEB_PORTS = {"cc", "md", "ml", "pl", "rs", "sh", "tf"}, {443, 8080, 8443}
_LOCAL_SCHEME = re.compile(r"(?:file://(?:localhost)?|(?:vscode|cursor)://file)(?:/(?=[A-Za-z]:|/))?|webpack://[^/]*/")
_HOSTED = re.compile(r"https?://.+?/.+?/(?:blob|blame|tree|src/(?:branch|commit|tag)|src)/([^/]+)/(.+)")
_WHOLE_REF = re.compile("[0-9a-f]{7,64}|main|master|HEAD")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_FROM_ELSEWHERE = re.compile(r"/|[A-Za-z]:/|~/")
# Under these, only a package's own path counts: a library's `utils.py` is not the project's.
_PACKAGES = re.compile(r".*/(?:(?:site|dist)-packages|node_modules|vendor|pkg/mod|gems|\.cargo/(?:registry|git))/")
_SYSTEM = re.compile(
    r"/(?:etc|proc|sys|dev|rustc|(?:usr/(?:local/)?)?(?:s?bin|lib|lib64|include|go/src))/"
    r"|.*/(?:lib/(?:python\d[\d.]*|ruby|rustlib)|Python\d+/Lib|hostedtoolcache)/"
)
_PREFIX = re.compile(r"[ab]/|@/?")  # of a diff, a chat mention or an import alias
_ELIDED = re.compile(r"(?:.*/)?(?:\.\.\.|…)/")  # `src/.../Cart.java`
_DOCUMENTS = {
    BRIEF: re.compile(r"(?:the)?(?:task)?brief(?:md|txt|text)?"),
    REPRO_OUTPUT: re.compile(r"(?:the)?repro(?:duction)?(?:command)?(?:output|log|stdout|stderr)?(?:txt|log)?"),
}


class LineRange(NamedTuple):
    first: int
    last: int | None = None

    @property
    def end(self) -> int:
        return self.last or self.first

    def overlaps(self, other: "LineRange") -> bool:
        return self.first <= other.end and other.first <= self.end


class Mention(NamedTuple):
    """Something that is spelled like a place."""

    start: int
    end: int
    path_start: int
    path: str
    lines: tuple[LineRange, ...]
    form: Literal["plain", "call", "traceback", "row", "url"]
    """`call` is `a.c(12)`, which may as well be code."""


def lines_between(first: int, last: int | None) -> LineRange:
    """Make a range, ignoring an end that comes before the start."""
    return LineRange(first, last if last and last >= first else None)


_N = "[0-9]{1,9}+"
_DASH = r"(?:[-–—‑~]|\.\.)"
_COLUMN = rf"(?:[:.C]{_N})"
_RANGE = rf"L?({_N})({_COLUMN})?(?:[ ]?(?:{_DASH}|to|through)[ ]?L?({_N})({_COLUMN})?)?"
_TIGHT = rf"(?>L?{_N}{_COLUMN}?(?:{_DASH}L?{_N}{_COLUMN}?)?)"
_LOOSE = rf"(?>L?{_N}{_COLUMN}?(?:[ ]?(?:{_DASH}|to|through)[ ]?L?{_N}{_COLUMN}?)?)"
_AND = r"(?:,?[ ](?:and|&)[ ]|,[ ]?)"
# After a space, a number is another line only where no noun follows it: not in "a.py:12, 30 users".
_PAUSE = r"(?=[,)\]`*]|[.:;](?!\S)|[ ]and[ ]|[ ]*$)"
_LIST = rf"(?:{_LOOSE}{_PAUSE}|{_TIGHT})(?:,{_TIGHT}(?![A-Za-z_]|\.\w)|{_AND}{_LOOSE}{_PAUSE}){{0,20}}"
_LONG_LIST = rf"{_LOOSE}(?:{_AND}{_LOOSE}){{0,20}}"
_LINE = r"(?i:lines?|ln\.?|zeile|ligne|l[ií]nea|linha|строка)"


_PATH_CHARACTER = r"[\w./\\@~+%$…-]"
_PATH = rf"(?:<\w[\w -]{{1,24}}>|(?:[A-Za-z]:(?=[\\/]))?{_PATH_CHARACTER}{{1,400}}+)"
# Chinese and Japanese leave no space after a name: `a.py第12行`.
_BEFORE_PARTICLE = r"[^\x00-\x7f]{0,80}+[A-Za-z0-9_./-]{1,400}+(?=[的の第])"
_CLOSERS = r"""[`'"’”*\])]{0,3}"""
# The last two are Vim's `a.py|12 col 5|`, and JSON's `"a.py", "line": 12`.
_JOINT = r"""(?:[:：]~?|\#|†|\?plain=1\#|\|(?=[0-9]+[ ]col[ ])|,\s{0,40}"(?i:line|start_?line|line_?number)":[ ]?)"""
_SUFFIX = rf"""
    (?: {_JOINT} (?P<listed>{_LIST})                                 # a.py:12  a.py:12:5  a.py:12,30-34  a.py#L12-L20
      | \#lines-(?P<bitbucket>{_N}(?::{_N})?)
      | (?P<colon>:[ ]?)?[(\[] (?P<paired>{_N})(?:,[ ]?{_N}){{0,3}} [)\]]       # a.cs(12,5)  A.java:[12,5]
        (?:-\((?P<paired_end>{_N}),{_N}\))?                                         # a.hs:(12,5)-(14,2)
      | (?:[ ]?[,:–—-][ ]?|[ ]|(?=\(lines?[ ][0-9])) (?P<bracket>[(\[])? (?:(?:at|on|in|around|near)[ ]|~)?
        (?: (?i:lines)[ ]?[:=]?[ ]?~?(?P<several>{_LONG_LIST})       # a.py (lines 12, 30 and 34)
          | (?:{_LINE}[ ]?[:=]?[ ]?~?|(?=L[0-9])) (?P<worded>{_LIST}) )             # a.pl line 12  a.py L12
        (?(bracket)[)\]]?)
      | [ ]?[的の（(]?[ ]?第?[ ]?(?P<counted>{_TIGHT})[ ]?(?:行|행|번째[ ]줄)
    ) (?![A-Za-z0-9]|\.[0-9])
"""
# These two are slow to compile, and most runs need neither.
_PLACE = rf"""(?xm)
    (?<![A-Za-z0-9_](?!<)) (?=[\w./\\@~+%$…<-])                    # only where a word begins, and neither
    (?![a-z]++[ ][^0-9(\["] | [A-Za-z0-9_]++(?:[ ]=|\([^0-9l])) (?:  # a plain one ("the log on line 3") nor code
      (?P<url>[A-Za-z][A-Za-z+-]{{1,20}}://[^\s<>"'`)\]]*+)
    | File[ ]"(?P<traced>[^"\n]{{1,400}})",[ ]lines?[ ](?P<traced_lines>{_TIGHT})
    | (?:{_LINE}[ ]|(?=L[0-9]))(?P<leading>{_LONG_LIST})[ ](?:of|in)[ ](?:the[ ])?(?:file[ ])?
      [`'"*]{{0,3}}(?P<trailing>{_PATH})`?
    | (?<=```) (?P<fence_lines>{_N}:{_N}):(?P<fence_path>[^\n`]{{1,400}}+)                # ```12:20:a.py
    | (?:(?<!{_PATH_CHARACTER})|(?=<)) (?![0-9]++:) (?P<path>{_PATH}|{_BEFORE_PARTICLE}) {_CLOSERS} {_SUFFIX}
    )
"""
_URL_PLACE = rf"(?x)(?P<path>[^?#]{{1,600}}?){_SUFFIX}"
_LAST_BREAK = re.compile(rf"(?!{_PATH_CHARACTER}).({_PATH_CHARACTER}*+)$")
_PLAIN_PATH = re.compile(f"{_PATH_CHARACTER}*+")
_RANGES = re.compile(_RANGE)
# ESLint and stylelint name a file on a line of its own, and under it give a row to each `line:column`.
_ROW = re.compile(rf"[ ]++(?P<place>(?P<line>{_N}):{_N})[ ]{{2,}}+(?:error|warning|[✖⚠×‼])[ ].*+\n?")
_HEADING = re.compile(rf"^(?P<path>\S.{{0,400}}+)\n(?={_ROW.pattern})", re.MULTILINE)


def mentions(text: str) -> Iterator[Mention]:
    """Find what is spelled like a place, in order. Mentions may overlap, as in `see line 12 of a.py`."""
    return heapq.merge(_inline(text), _tabled(text))


def _tabled(text: str) -> Iterator[Mention]:
    for heading in _HEADING.finditer(text):
        position = heading.end()
        while row := _ROW.match(text, position):
            position = row.end()
            if line := int(row["line"]):  # 0:0 is about the whole file
                yield Mention(*row.span("place"), heading.start(), heading["path"].rstrip(), (LineRange(line),), "row")


def _inline(text: str) -> Iterator[Mention]:
    position, pattern = 0, re.compile(_PLACE)
    while found := pattern.search(text, position):
        position = found.end()
        if found["url"]:
            if place := re.compile(_URL_PLACE).match(text, found.start(), found.end()):
                yield Mention(*place.span(), place.start(), place["path"], _suffix_lines(place), "url")
        elif found["traced"]:
            yield Mention(
                *found.span(), found.start("traced"), found["traced"], _listed(found["traced_lines"]), "traceback"
            )
        elif found["fence_path"]:
            lines = _listed(found["fence_lines"].replace(":", "-"))
            yield Mention(*found.span(), found.start("fence_path"), found["fence_path"].rstrip(), lines, "plain")
        elif found["trailing"]:
            path = found["trailing"].rstrip(".…")
            end = found.end() - (len(found["trailing"]) - len(path))
            yield Mention(found.start(), end, found.start("trailing"), path, _listed(found["leading"]), "plain")
        else:
            is_call = found["paired"] and not found["colon"] and not text.startswith(":", found.end())
            yield Mention(
                *found.span(), found.start(), found["path"], _suffix_lines(found), "call" if is_call else "plain"
            )
            position = found.end("path")


def after_breaks(paths: Iterable[str]) -> set[str]:
    """How mentions of these paths begin where a space or a bracket breaks one up: `docs` for `my docs/a.md`."""
    last_breaks = map(_LAST_BREAK.search, filterfalse(_PLAIN_PATH.fullmatch, paths))
    return {last_break[1].partition("/")[0] for last_break in last_breaks if last_break}


def _suffix_lines(found: re.Match[str]) -> tuple[LineRange, ...]:
    if found["paired"]:
        return (lines_between(int(found["paired"]), int(found["paired_end"] or 0)),)
    spelled = found["listed"] or found["several"] or found["worded"] or found["counted"]
    return _listed(spelled or found["bitbucket"].replace(":", "-"))


def _listed(spelled: str) -> tuple[LineRange, ...]:
    if spelled.isdecimal():
        return (LineRange(int(spelled)),)
    # In `12:5-20` the range is one of columns.
    return tuple(
        lines_between(int(first), int(last) if last and (last_column or not column) else None)
        for first, column, last, last_column in _RANGES.findall(spelled)
    )


def looks_like_file(path: str, line: int | None = None) -> bool:
    """True for a name that claims to be a file even if there is none; false for hosts, images, versions and times."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    stem, _, extension = name.rpartition(".")
    if _STARTS_WITH_HOST.match(path) or _PRODUCT.fullmatch(path):
        return False
    if not folder and extension in _DOMAINS and line in _WEB_PORTS:
        return False
    return bool(_PLAIN_NAMES.match(name) or _ON_DISK.match(path) or (stem and extension.lower() in _EXTENSIONS))


class ForeignPath(NamedTuple):
    """An absolute path from another machine, such as a container or a CI runner."""

    names: tuple[str, ...]
    installed: bool
    """It lies among installed packages, and `names` begin there."""

    def shared(self, path: str) -> int:
        """In how many names the two paths end alike."""
        return len(list(takewhile(bool, map(eq, reversed(self.names), reversed(path.split("/"))))))

    def could_be(self, path: str) -> bool:
        return not self.installed or self.shared(path) == len(self.names)

    def suggests(self, path: str) -> bool:
        """Whether more speaks for that file than its name, which files in unrelated folders share too."""
        is_mounted = len(self.names) <= 2  # `/app/cart.py`, where `/app` may stand for any folder
        return is_mounted or self.shared(path) >= min(2, path.count("/") + 1)


def foreign_path(spelled: str) -> ForeignPath | None:
    """Read an absolute path that may be a project's file on another machine. A file of the system is none."""
    if scheme := _LOCAL_SCHEME.match(spelled):
        spelled = unquote(spelled[scheme.end() :])
    path = posixpath.normpath(spelled.replace("\\", "/"))
    root, packages = _FROM_ELSEWHERE.match(path), _PACKAGES.match(path)
    if not root or (_SYSTEM.match(path) and not packages):
        return None
    return ForeignPath(tuple(path[(packages or root).end() :].lstrip("/").split("/")), installed=bool(packages))


def relative_forms(spelled: str, roots: Sequence[str]) -> list[str]:
    """List what a path may mean inside the workspace, the most literal first. Empty if it leaves the workspace."""
    if scheme := _LOCAL_SCHEME.match(spelled):
        spelled = spelled[scheme.end() :]
    decoded = dict.fromkeys([spelled, unquote(spelled), spelled.replace("\\_", "_").replace("\\ ", " ")])
    forms = [form for each in decoded if (form := _inside(each, roots))]
    unprefixed = (_inside(form[prefix.end() :], roots) for form in forms if (prefix := _PREFIX.match(form)))
    endings = (form[elided.end() :] for form in forms if (elided := _ELIDED.match(form)))
    return [*forms, *filter(None, unprefixed), *endings]


def _inside(spelled: str, roots: Sequence[str]) -> str | None:
    path = posixpath.normpath(spelled.replace("\\", "/"))
    if _ABSOLUTE.match(path):
        return next((path[found.end() :] for root in roots if (found := _root_pattern(root).match(path))), None)
    return None if path == "." or path.partition("/")[0] == ".." or "\0" in path else path


@cache
def _root_pattern(root: str) -> re.Pattern[str]:
    return re.compile("[^/]*".join(map(re.escape, root.split("*"))))


def as_root(folder: str) -> str:
    return posixpath.normpath(folder.replace("\\", "/")).rstrip("/") + "/"


def is_local_url(url: str) -> bool:
    return bool(_LOCAL_SCHEME.match(url))


def hosted_paths(url: str) -> list[str]:
    """The paths that a link to a file on a code host may name. A branch's name can have slashes of its own."""
    if not (hosted := _HOSTED.match(url)):
        return []
    ref, path = hosted.groups()
    return [path.split("/", skipped)[-1] for skipped in range(1 if _WHOLE_REF.fullmatch(ref) else 3)]


def document_name(spelled: str) -> str | None:
    """`<brief>` for `the brief` or `BRIEF.md`, `<repro>` for `--repro output`."""
    return next((name for name, spellings in _DOCUMENTS.items() if spellings.fullmatch(folded(spelled))), None)
