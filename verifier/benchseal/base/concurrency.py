"""Run asynchronous work so that none of it is left running, also after Ctrl-C or SIGTERM."""

import asyncio
import errno
import signal
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

from benchseal.base.console import say
from benchseal.base.threads import threads_switching_every
from benchseal.errors import BenchsealError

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


async def within(seconds: float, awaitable: Awaitable[T]) -> T:
    """Or `TimeoutError`. Python 3.11's `asyncio.wait_for` drops a cancellation that comes together with the result."""
    async with asyncio.timeout(seconds):
        return await awaitable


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


class InterruptError(BenchsealError):
    """The user stopped the work. Every sandbox is gone."""


def _naming_open_files_once() -> Callable[[asyncio.AbstractEventLoop, dict[str, Any]], None]:
    """asyncio prints a traceback for each connection that has to wait for a free file."""
    is_said = False

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        nonlocal is_said
        if getattr(context.get("exception"), "errno", None) not in (errno.EMFILE, errno.ENFILE):
            loop.default_exception_handler(context)
        elif not is_said:
            is_said = True
            say("Too many files are open, so connections wait. Raise `ulimit -n`, or lower --jobs and --concurrency.")

    return handle


def run_until_signal(work: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        run = _run_here
    else:
        run = _run_in_a_thread
    return run(work)


def _run_in_a_thread(work: Coroutine[Any, Any, T]) -> T:
    """A thread has room for one event loop, and in a notebook the kernel's is running already."""
    started: Future[asyncio.Task[Any] | None] = Future()

    async def announced() -> T:
        started.set_result(asyncio.current_task())
        return await work

    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(copy_context().run, _run_here, announced())
        try:
            return result.result()
        except KeyboardInterrupt:
            if (task := started.result()) and not task.done():
                task.get_loop().call_soon_threadsafe(task.cancel)
            return result.result()


def _run_here(work: Coroutine[Any, Any, T]) -> T:
    on_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if on_main_thread}

    async def guarded() -> T:
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert task
        loop.set_exception_handler(_naming_open_files_once())

        def interrupt(*_: object) -> None:
            if task.cancelling() or task.done():
                return
            if asyncio.current_task(loop) is task:  # busy with something that blocks, such as a download
                raise KeyboardInterrupt
            loop.call_soon_threadsafe(task.cancel)

        for number in previous:
            signal.signal(number, interrupt)
        return await work

    try:
        with threads_switching_every(0.0002):  # scoring runs in threads, and must not keep the gateway waiting
            return asyncio.run(guarded())
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise InterruptError("The run was interrupted.") from None
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
