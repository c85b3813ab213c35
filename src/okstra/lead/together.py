"""Two steps at once."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

T = TypeVar("T")
U = TypeVar("U")


async def together(first: Awaitable[T], second: Awaitable[U]) -> tuple[T, U]:
    """If one fails, the other still finishes before the error is raised: its calls are being paid for."""
    one, other = await asyncio.gather(first, second, return_exceptions=True)
    if isinstance(one, BaseException):
        raise one
    if isinstance(other, BaseException):
        raise other
    return one, other
