"""What a path means as it is spelled, before any file is looked at."""

import posixpath
import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import unquote

from okstra.model.evidence import BRIEF, REPRO_OUTPUT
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
_PREFIX = re.compile(r"[ab]/|@/?")  # of a diff, a chat mention or an import alias
_ELIDED = re.compile(r"(?:.*/)?(?:\.\.\.|…)/")  # `src/.../Cart.java`
_DOCUMENTS = {
    BRIEF: re.compile(r"(?:the)?(?:task)?brief(?:md|txt|text)?"),
    REPRO_OUTPUT: re.compile(r"(?:the)?repro(?:duction)?(?:command)?(?:output|log|stdout|stderr)?(?:txt|log)?"),
}


def looks_like_file(path: str, line: int | None = None) -> bool:
    """True for a name that claims to be a file even if there is none; false for hosts, images, versions and times."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    stem, _, extension = name.rpartition(".")
    if _STARTS_WITH_HOST.match(path) or _PRODUCT.fullmatch(path):
        return False
    if not folder and extension in _DOMAINS and line in _WEB_PORTS:
        return False
    return bool(_PLAIN_NAMES.match(name) or _ON_DISK.match(path) or (stem and extension.lower() in _EXTENSIONS))


def relative_forms(spelled: str, roots: Sequence[str]) -> list[str]:
    """What it may mean inside the workspace, the most literal first. Empty if it leaves the workspace."""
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
