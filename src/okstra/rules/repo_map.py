"""A small map of a repository: its layout, the files that change most, and those that change together."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import combinations

from okstra.rules.text import counted

_ROWS = 12
# A commit that touches more is a reformatting or an import, and says nothing about what belongs together.
_LARGEST_TELLING_COMMIT = 20


def repo_map(paths: Collection[str], history: Sequence[Sequence[str]]) -> str:
    present = set(paths)
    commits = [sorted(present.intersection(files)) for files in history if len(files) <= _LARGEST_TELLING_COMMIT]
    folders = Counter("/".join(path.split("/")[:-1][:2]) or "." for path in present)
    changed = Counter(path for files in commits for path in files)
    together = Counter(" + ".join(pair) for files in commits for pair in combinations(files, 2))
    parts = [
        _part("Layout", folders, "file", least=1),
        _part("Most changed", changed, "commit", least=2),
        _part("Changed together", together, "commit", least=2),
    ]
    return "\n".join(filter(None, parts))


def _part(title: str, counts: Counter[str], noun: str, *, least: int) -> str:
    ranked = sorted((-count, name) for name, count in counts.items() if count >= least)[:_ROWS]
    rows = [f"  {name} ({counted(-count, noun)})" for count, name in ranked]
    return "\n".join([f"{title}:", *rows]) if rows else ""
