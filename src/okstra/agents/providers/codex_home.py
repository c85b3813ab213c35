"""What the user's own Codex files say: the model, who serves it, and what must be switched off for a worker."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from okstra.agents.providers.user_files import folder, merged, read_settings, table

_SYSTEM = Path("/etc/codex")
_SKILL_DEPTH = 7


def user_config(environ: Mapping[str, str], args: Sequence[str]) -> dict[str, Any]:
    """With the profile that `args` name laid over it."""
    home = _home(environ)
    config = merged(read_settings(_SYSTEM / "config.toml"), read_settings(home / "config.toml"))
    if named := re.search(r"(?:^| )(?:-p|--profile)[ =](\S+)", " ".join(args)):
        return merged(config, read_settings(home / f"{named[1]}.config.toml") or table(config, "profiles", named[1]))
    return config


def skills(environ: Mapping[str, str], places: Sequence[Path]) -> list[Path]:
    """Every skill that a `$name` in a prompt could pull in. Codex has no switch for them all."""
    roots = [place / name for place in places for name in (".agents", ".codex")]
    roots += [folder(environ, "", ".agents"), _home(environ), _SYSTEM]
    seen: set[Path] = set()
    found = itertools.chain.from_iterable(_skills_in(root / "skills", _SKILL_DEPTH, seen) for root in roots)
    return sorted(found)


def _skills_in(place: Path, depth: int, seen: set[Path]) -> Iterator[Path]:
    try:
        real = place.resolve()
        entries = list(place.iterdir()) if depth and real not in seen else []
    except (OSError, RuntimeError):  # not a folder, or a loop of links
        return
    seen.add(real)
    for entry in entries:
        yield from [entry] if entry.name == "SKILL.md" else _skills_in(entry, depth - 1, seen)


def _home(environ: Mapping[str, str]) -> Path:
    return folder(environ, "CODEX_HOME", ".codex")
