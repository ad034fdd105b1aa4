"""The loopback port that engines call. A caller must show the key, which is new for each run."""

import asyncio
import contextlib
import hmac
import secrets
from collections.abc import Callable
from typing import Self

from dbgtui.backends.dap.client import Link
from dbgtui.backends.python.engine.integrations.children import ADDRESS
from dbgtui.backends.python.starting import cache_variable

_KEY_SECONDS = 5
_HALF_KEY_BYTES = 16


class EnginePort:
    def __init__(self, on_call: Callable[[Link], None]) -> None:
        self._on_call = on_call
        self._theirs = secrets.token_hex(_HALF_KEY_BYTES)
        self._ours = secrets.token_hex(_HALF_KEY_BYTES)

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._admit, "127.0.0.1", 0)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()

    @property
    def variables(self) -> dict[str, str]:
        """Return the environment variables that give an engine the port, the key and its cache."""
        port = self._server.sockets[0].getsockname()[1]
        return {ADDRESS: f"{port}:{self._theirs}{self._ours}", **cache_variable()}

    async def _admit(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        shown = b""
        with contextlib.suppress(OSError, TimeoutError, asyncio.IncompleteReadError):
            async with asyncio.timeout(_KEY_SECONDS):
                shown = await reader.readexactly(len(self._theirs))
        if hmac.compare_digest(shown, self._theirs.encode()) and self._server.is_serving():
            writer.write(self._ours.encode())
            self._on_call(Link(reader, writer))
        else:
            writer.close()
