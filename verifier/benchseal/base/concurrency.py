"""Wait for several things at once, and leave none of them running."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


async def first_of(*awaitables: Awaitable[T]) -> T:
    """The result of the first to finish. The others are cancelled, and have tidied up when this returns."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        for task in tasks:
            task.cancel()
        await to_the_end(asyncio.wait(tasks))


async def all_of(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Wait for all. If one fails, the others are cancelled, and have tidied up when its error is raised."""
    try:
        async with asyncio.TaskGroup() as group:
            for coroutine in coroutines:
                group.create_task(coroutine)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def to_the_end(awaitable: Awaitable[object]) -> None:
    """Finish a piece of tidying up even if cancelled meanwhile, and pass the cancellation on afterwards."""
    task, cancelled = asyncio.ensure_future(awaitable), False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    if cancelled:
        raise asyncio.CancelledError
    task.result()
