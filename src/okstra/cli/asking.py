"""Asking the person at the terminal: a run's questions, and what a bare `okstra run` needs to know."""

import math
import signal
import sys
import termios
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from okstra.cli.output import say, say_wrapped
from okstra.model.errors import Refused
from okstra.model.questions import Channel, Question, UserReply, answered
from okstra.run.briefs import read_brief
from okstra.run.phase import load_phase, phase_names
from okstra.run.request import RunRequest, suggestion
from okstra.run.session import STOP_SIGNALS
from okstra.store.catalog import read_catalog
from okstra.store.project import project_at
from okstra.text import one_line

# Keys typed at once after a command or an answer may be meant for what it asks next.
_SECONDS_OF_TYPING_AHEAD = 60
_MOST_TASKS = 8


class TerminalUser:
    """Puts questions and confirmations to whoever is at the terminal."""

    def __init__(self, take_screen: Callable[[], None] = lambda: None) -> None:
        self._take_screen = take_screen
        self._last_input_at = time.monotonic()

    def ask(self, question: Question) -> UserReply | None:
        self._prepare_to_ask()
        show_question(question)
        how = (
            "a number" if question.needs_option else "a number or your own words" if question.options else "your answer"
        )
        how = "one or more numbers" if question.several else how
        while words := self._read(f"Type {how}, or press Enter to leave it open: "):
            reply = UserReply(id=question.id, text=words)
            try:
                answered(question, reply, Channel.TERMINAL, datetime.now(UTC))
            except Refused as refusal:
                say_wrapped(str(refusal), tone="warn")
            else:
                return reply
        return None

    def confirm(self, text: str) -> bool:
        self._prepare_to_ask()
        say_wrapped(text)
        return self._read("Type yes to agree: ").lower() in ("y", "yes")

    def _prepare_to_ask(self) -> None:
        """Take the screen, and drop what was typed during a long wait, since an answer cannot be taken back."""
        self._take_screen()
        if time.monotonic() - self._last_input_at > _SECONDS_OF_TYPING_AHEAD:
            termios.tcflush(sys.stdin, termios.TCIFLUSH)

    def _read(self, prompt: str) -> str:
        words = read_line(prompt)
        self._last_input_at = time.monotonic()
        return words


def show_question(question: Question) -> None:
    say()
    say_wrapped(question.statement, first=f"{question.id}  ", bold=True)
    if question.detail:
        say_wrapped(question.detail, first="  ")
    for number, option in enumerate(question.options, 1):
        name = "" if option.id == str(number) else f"{option.id}: "
        say_wrapped(f"{name}{option.label}{' (recommended)' if option.recommended else ''}", first=f"  {number}. ")
        if option.effect:
            say_wrapped(option.effect, first=" " * 5)
    if question.assumption:
        say_wrapped(question.assumption, first="  Assumed until you answer: ", indent=5)


def read_line(prompt: str) -> str:
    """Read one line, which is empty at the end of input."""
    # A run's signal handlers wait for its event loop, which stands still here, so they are swapped out meanwhile.
    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in STOP_SIGNALS}
    try:
        return input(prompt).strip()
    except EOFError:
        return ""
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)


def complete_request(request: RunRequest) -> RunRequest:
    """Ask for what a bare `okstra run` lacks: the task, the phase and the roster."""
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


def _pick_phase(suggested: str | None) -> str | None:
    known = (load_phase(name).profile for name in phase_names())
    profiles = sorted((each for each in known if each.of_tasks), key=lambda each: each.position or math.inf)
    names = [profile.name for profile in profiles]
    _menu("\nPhases", [f"{profile.name}: {profile.purpose}" for profile in profiles])
    while True:
        if not (typed := read_line(f"Phase [{suggested or 'one small call chooses'}]: ")):
            return suggested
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
