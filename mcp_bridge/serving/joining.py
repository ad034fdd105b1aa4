"""The host's side of `dbgtui join`: the TUI runs here, on a terminal at the other end of HTTP.

One GET streams the screen for as long as the guest stays. Each POST brings some keys, or a new
size.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse

_LARGEST_SIDE = 2_000
_MOST_UNREAD_WRITES = 10_000
"""A terminal that is this many writes behind counts as gone."""


class GuestTerminal:
    def __init__(self, size: tuple[int, int], colours: str) -> None:
        self.size = size
        self.colours = colours
        self.input: asyncio.Queue[bytes | tuple[int, int] | None] = asyncio.Queue()
        """Each item is some keys, a new size, or None once the terminal has gone."""
        self.output: asyncio.Queue[str | None] = asyncio.Queue()

    def write(self, text: str) -> None:
        if self.output.qsize() < _MOST_UNREAD_WRITES:
            self.output.put_nowait(text)
        else:
            self.input.put_nowait(None)


Show = Callable[[GuestTerminal], Awaitable[None]]


class JoinRoute:
    def __init__(self, show: Show) -> None:
        self._show = show
        self._guest: GuestTerminal | None = None
        self._showing: asyncio.Task[None] | None = None

    async def serve(self, request: Request) -> Response:
        size = _size_in(request)
        if request.method == "POST" and self._guest:
            self._guest.input.put_nowait(size or await request.body())
            return Response(status_code=204)
        if request.method != "GET" or size is None:
            return PlainTextResponse("Use the same version of dbgtui on both sides.", 400)
        if self._showing:  # The last guest may have left only a moment ago.
            await asyncio.wait([self._showing], timeout=1)
        if self._showing and not self._showing.done():
            return PlainTextResponse("Somebody has joined it already; they must leave first.", 409)
        self._guest = guest = GuestTerminal(size, request.query_params.get("colours", ""))
        self._showing = asyncio.ensure_future(self._show(guest))
        self._showing.add_done_callback(lambda _: guest.output.put_nowait(None))
        return StreamingResponse(_screen_of(guest), media_type="application/octet-stream")


async def _screen_of(guest: GuestTerminal) -> AsyncIterator[bytes]:
    try:
        while (text := await guest.output.get()) is not None:
            yield text.encode(errors="replace")
    finally:
        guest.input.put_nowait(None)


def _size_in(request: Request) -> tuple[int, int] | None:
    try:
        width, height = (int(request.query_params[side]) for side in ("columns", "lines"))
    except (KeyError, ValueError):
        return None
    return min(max(width, 1), _LARGEST_SIDE), min(max(height, 1), _LARGEST_SIDE)
