"""The settings of a review: the base commit's, and over them what the user has set on this machine."""

from collections.abc import Mapping
from typing import Any

from okstra.model.errors import Refused
from okstra.model.settings import Settings
from okstra.review.records import Target
from okstra.store.layout import Project
from okstra.store.settings import (
    PROJECT_FILE,
    Layered,
    given,
    key_name,
    load_settings,
    parse_settings,
    read_settings,
    was_chosen,
)
from okstra.workspace.git import Git, tracked_under
from okstra.workspace.git.snapshots import SnapshotFiles

_Values = dict[str, Any]
_FROM_THE_BASE = f"a review takes {PROJECT_FILE} from the base commit"


def review_settings(project: Project, target: Target, flags: Mapping[str, object] | None = None) -> Layered:
    """Load a review's settings.

    A line of the project's file that is neither the base's nor the user's may have come with the change, so it is
    named and ignored.
    """
    values, ignored = _project_values(project, target)
    if values.pop("setup_command", None):
        ignored.append(f"Ignored `setup-command` in {PROJECT_FILE}: a review runs no set-up.")
    layered = load_settings(project.root, flags, project=Settings.model_validate(values))
    return layered._replace(ignored=[*ignored, *layered.ignored])


def _project_values(project: Project, target: Target) -> tuple[_Values, list[str]]:
    base = _committed(project, target.base_commit)
    is_tracked = not {PROJECT_FILE, ".okstra"}.isdisjoint(tracked_under(project.root, ".okstra"))
    try:
        here = given(read_settings(project.root / PROJECT_FILE))
    except Refused as refusal:
        if not is_tracked:
            raise
        return base, [f"{refusal.problem} It is ignored: {_FROM_THE_BASE}."]
    by_hand = _edited_by_hand(project, target, here) if is_tracked else set(here)
    own = by_hand | {name for name in _differing(base, here) if was_chosen(project.root, name, base, here)}
    values = {name: base[name] for name in base.keys() - own} | {name: here[name] for name in here.keys() & own}
    return values, [_not_taken(name, here) for name in sorted(_differing(base, here) - own - {"setup_command"})]


def _edited_by_hand(project: Project, target: Target, here: _Values) -> set[str]:
    """The tracked file's uncommitted edits, unless uncommitted work is the very change."""
    git = Git(project.root)
    if not target.is_committed or not git.maybe("status", "--porcelain", "--", PROJECT_FILE):
        return set()
    try:
        checked_out, changed = (
            _committed(project, commit) for commit in (git("rev-parse", "HEAD"), target.head_commit)
        )
    except Refused:
        return set()
    return _differing(here, checked_out) & _differing(here, changed)


def _committed(project: Project, commit: str) -> _Values:
    with SnapshotFiles(project, commit) as files:
        return given(parse_settings(files.text(PROJECT_FILE) or "", f"{PROJECT_FILE} at commit {commit[:12]}"))


def _differing(one: _Values, other: _Values) -> set[str]:
    return {name for name in one | other if one.get(name) != other.get(name)}


def _not_taken(name: str, here: _Values) -> str:
    key = key_name(name)
    if name not in here:
        return f"Ignored the removal of `{key}`: {_FROM_THE_BASE}."
    return f"Ignored `{key}`: {_FROM_THE_BASE}. To make it your own: okstra config set {key} VALUE"
