"""Background work that has an owner."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, TypeVar

from dbgtui.session.base.errors import DebugError

T = TypeVar("T")

log = logging.getLogger(__name__)


class Tasks:
    """A set of tasks that are kept alive until they finish. Unexpected failures are logged."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def finish(self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        """Start work that must not be left half done, even if whoever awaits it is cancelled."""
        return asyncio.shield(self.start(work))

    def cancel(self) -> None:
        for task in self._running - {asyncio.current_task()}:
            task.cancel()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if error and not isinstance(error, DebugError):
            log.error("a background task failed", exc_info=error)
