"""Slow work, kept off the thread that serves every table."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def aside(work: Callable[[], T]) -> T:
    """Do it on a new thread. In a pool, a user's bot that hangs would hold up other tables, and the exit."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, name="baraha-aside", daemon=True).start()
    return await asyncio.wrap_future(future)
