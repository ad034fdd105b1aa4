"""Keys, one at a time.

Textual sends each key to whatever has the focus when it is read, which for keys typed fast is
before the earlier ones have opened a dialog, closed one or moved the focus.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

_HOPS = 2
"""A key bubbles up to its binding, whose action may send a message up the same way."""


class Typeahead:
    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self.waiting = asyncio.Queue[events.Event]()

    async def feed(self) -> None:
        while event := await self.waiting.get():
            try:
                await self._deliver(event)
                for _ in range(_HOPS):
                    for node in (self._app.focused or self._app.screen).ancestors_with_self:
                        await _drained(node)
            finally:
                self.waiting.task_done()


async def _drained(node: MessagePump) -> None:
    """Until it has dealt with the messages that it holds now, or is gone."""
    done = asyncio.get_running_loop().create_future()
    if node.call_later(_release, done):
        life = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([done, *life], return_when=asyncio.FIRST_COMPLETED)


def _release(done: asyncio.Future[None]) -> None:
    if not done.done():
        done.set_result(None)
