"""A queue that delivers each key only after the keys before it have had their effect.

Textual sends a key to the widget that has the focus when the key is read. With fast typing, the
earlier keys have not yet opened their dialog or moved the focus by then.
"""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

_HOPS = 2
"""A key takes two trips up the widgets: one to its binding, and one for the action's message."""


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
    """Wait until a node has handled the messages that it holds now, or has been removed."""
    done = asyncio.get_running_loop().create_future()
    if node.call_later(_release, done):
        life = [] if isinstance(node, App) else [node.task]
        await asyncio.wait([done, *life], return_when=asyncio.FIRST_COMPLETED)


def _release(done: asyncio.Future[None]) -> None:
    if not done.done():
        done.set_result(None)
