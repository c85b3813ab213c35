"""The block of settings at the top of a brief."""

import re
from dataclasses import dataclass, field

from okstra.model.words import folded

_BLOCK = re.compile(r"\s*+---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_KEY = re.compile(r"\s*+(\w[\w -]{0,40}):(.*)")
_LONGEST_YAML = 20_000


@dataclass(frozen=True)
class FrontMatter:
    values: dict[str, list[str]] = field(default_factory=dict)

    def all(self, *keys: str) -> list[str]:
        return [value.strip() for key in keys for value in self.values.get(folded(key), []) if value.strip()]

    def first(self, *keys: str) -> str | None:
        return next(iter(self.all(*keys)), None)


def split_front_matter(text: str, warnings: list[str]) -> tuple[FrontMatter, str]:
    """Split a brief into its front matter and the text in which to look for sections."""
    block = _BLOCK.match(text)
    if not block or not _opens_with_key(block[1]):
        return FrontMatter(), text
    try:
        return FrontMatter(_as_yaml(block[1])), text[block.end() :]
    except ValueError as problem:
        warnings.append(f"The front matter is not valid YAML ({problem}), so it was read as plain `key: value` lines.")
    values, others = _line_by_line(block[1])
    return FrontMatter(values), "\n".join([*others, text[block.end() :]])


def _opens_with_key(block: str) -> bool:
    """Tells front matter from prose between two horizontal rules."""
    first = next((line for line in block.split("\n") if line.strip() and not line.startswith("#")), "")
    return bool(_KEY.match(first))


def _as_yaml(block: str) -> dict[str, list[str]]:
    import yaml

    if len(block) > _LONGEST_YAML:
        raise ValueError("it is too long")
    try:
        # BaseLoader keeps `0123`, `no` and `5.10` as typed. To YAML, the ticket `#12` would be a comment.
        loaded = yaml.load(re.sub(r"(?<=[\s\[])#(?=\d)", "＃", block), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"line {mark.line + 2}" if mark else "it cannot be parsed") from error
    if not isinstance(loaded, dict):
        raise ValueError("a colon needs a space after it")
    return {folded(key): _strings(value) for key, value in loaded.items()}


def _strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    named = (each.get("id") if isinstance(each, dict) else each for each in values)
    return [each.replace("＃", "#") for each in named if isinstance(each, str) and each not in ("null", "~")]


def _line_by_line(block: str) -> tuple[dict[str, list[str]], list[str]]:
    values: dict[str, list[str]] = {}
    current: list[str] | None = None
    others = []
    for line in block.split("\n"):
        if pair := _KEY.match(line):
            current = values.setdefault(folded(pair[1]), [])
            current.append(pair[2].strip().strip("\"'“”"))
        elif current is not None and line.lstrip().startswith("- "):
            current.append(line.lstrip(" \t-").strip("\"'“”"))
        else:
            current = None if line.strip() else current
            others.append(line)
    return values, others
