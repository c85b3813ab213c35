"""Doing blocking work in a thread, so that other calls and runs go on meanwhile."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager
from typing import ParamSpec, TypeVar

from okstra.model.questions import Question, User, UserReply

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call `work` in a thread. If cancelled, let it finish first, so that no lock is released beneath it."""
    running = asyncio.ensure_future(asyncio.to_thread(work, *args, **kwargs))
    cancelled = None
    while not running.done():
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError as error:
            cancelled = error
    if cancelled:
        # Ctrl-C also reaches the git that the thread was waiting for, and that failure is no news.
        raise cancelled from (None if running.cancelled() else running.exception())
    return running.result()


@asynccontextmanager
async def entered_in_thread(context: AbstractContextManager[T]) -> AsyncIterator[T]:
    """Enter and leave `context` in a thread. It is left even if entering it was cancelled."""
    stack = ExitStack()
    try:
        yield await in_thread(stack.enter_context, context)
    except BaseException as error:
        await in_thread(stack.__exit__, type(error), error, error.__traceback__)
        raise
    await in_thread(stack.close)


class UserFromThread:
    """Lets a thread ask the user. The asking is done in the event loop's thread, since only that one gets Ctrl-C."""

    def __init__(self, user: User) -> None:
        self._user = user
        self._loop = asyncio.get_running_loop()
        self._task = asyncio.current_task()

    def ask(self, question: Question) -> UserReply | None:
        return self._on_loop(lambda: self._user.ask(question))

    def confirm(self, text: str) -> bool:
        return self._on_loop(lambda: self._user.confirm(text))

    def _on_loop(self, ask: Callable[[], T]) -> T:
        reply: Future[T] = Future()

        def relay() -> None:
            try:
                if self._task and self._task.cancelling():
                    raise asyncio.CancelledError
                reply.set_result(ask())
            except BaseException as error:  # Ctrl-C too, or the thread would wait for ever
                reply.set_exception(error)

        self._loop.call_soon_threadsafe(relay)
        return reply.result()
