"""The few questions that a bare `okstra run` asks: which task, which phase, which roster."""

import math
from collections.abc import Sequence
from dataclasses import replace

from okstra.cli.asking import read_line
from okstra.cli.output import say, say_wrapped
from okstra.model.errors import Refused
from okstra.run.briefs import read_brief
from okstra.run.phase import load_phase, phase_names
from okstra.run.request import RunRequest, suggestion
from okstra.store.catalog import read_catalog
from okstra.store.project import project_at
from okstra.text import one_line

_MOST_TASKS = 8


def complete(request: RunRequest) -> RunRequest:
    request = _with_task(request)
    task_type, workers = suggestion(request)
    if request.task_type is None:
        request = replace(request, task_type=_pick_phase(task_type))
    if "workers" not in request.flags and (typed := read_line(f"\nWorkers [{workers}]: ")):
        request = replace(request, flags={**request.flags, "workers": typed})
    say()
    return request


def _with_task(request: RunRequest) -> RunRequest:
    recent = [each for each in read_catalog(project_at(request.root)).tasks if not each.task.is_review][:_MOST_TASKS]
    if recent:
        _menu("Recent tasks", [f"{listing.task.id}: {one_line(listing.title, 60)}" for listing in recent])
    say_wrapped(f"{'Pick a number, or say' if recent else 'Say'} what goes wrong or what you want, or name a brief.")
    typed = read_line("> ")
    if not typed:
        raise Refused("There is no brief, so nothing was started.")
    if (index := _picked(typed, recent)) is not None:
        return replace(request, task_key=recent[index].task.key)
    if typed.isdecimal():
        raise Refused(f"There is no task number {typed}, so nothing was started.")
    return replace(request, brief=read_brief(typed))


def _pick_phase(suggested: str) -> str:
    known = (load_phase(name).profile for name in phase_names())
    profiles = sorted((each for each in known if each.of_tasks), key=lambda each: each.position or math.inf)
    names = [profile.name for profile in profiles]
    _menu("\nPhases", [f"{profile.name}: {profile.purpose}" for profile in profiles])
    while True:
        typed = read_line(f"Phase [{suggested}]: ") or suggested
        if (index := _picked(typed, names)) is not None:
            return names[index]
        if typed in names:
            return typed
        say("Type one of the numbers above.", tone="warn")


def _menu(title: str, entries: Sequence[str]) -> None:
    say(title, bold=True)
    for number, entry in enumerate(entries, 1):
        say_wrapped(entry, first=f"{number:3}. ")


def _picked(typed: str, entries: Sequence[object]) -> int | None:
    return int(typed) - 1 if typed.isdecimal() and 1 <= int(typed) <= len(entries) else None
