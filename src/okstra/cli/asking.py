"""Asking the person at the terminal."""

import signal
import sys
import termios
import time
from collections.abc import Callable
from datetime import UTC, datetime

from okstra.cli.output import say, say_wrapped
from okstra.model.errors import Refused
from okstra.model.questions import Channel, Question, UserReply, answered
from okstra.run.session import STOP_SIGNALS

# Keys typed at once after a command or an answer may be meant for what it asks next.
_SECONDS_OF_TYPING_AHEAD = 60


class TerminalUser:
    def __init__(self, take_screen: Callable[[], None] = lambda: None) -> None:
        self._take_screen = take_screen
        self._last_heard = time.monotonic()

    def ask(self, question: Question) -> UserReply | None:
        self._turn_to_the_user()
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
        self._turn_to_the_user()
        say_wrapped(text)
        return self._read("Type yes to agree: ").lower() in ("y", "yes")

    def _turn_to_the_user(self) -> None:
        """An answer cannot be taken back, so what was typed during a long wait must not count as one."""
        self._take_screen()
        if time.monotonic() - self._last_heard > _SECONDS_OF_TYPING_AHEAD:
            termios.tcflush(sys.stdin, termios.TCIFLUSH)

    def _read(self, prompt: str) -> str:
        words = read_line(prompt)
        self._last_heard = time.monotonic()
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
    """A run's signal handlers wait for its event loop, which stands still here; so they are set aside meanwhile."""
    handlers = {stop: signal.signal(stop, signal.default_int_handler) for stop in STOP_SIGNALS}
    try:
        return input(prompt).strip()
    except EOFError:
        return ""
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
