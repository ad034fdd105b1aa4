"""One connection to a debug adapter: requests out, responses and events in."""

import asyncio
import contextlib
import itertools
import json
import logging
import re
import socket
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from dbgtui.backends.dap import messages
from dbgtui.backends.dap.framing import Decoder, FramingError, Json, encode
from dbgtui.session.base.errors import DebugError, NoAnswerError, explain
from dbgtui.session.base.tasks import Tasks

wire = logging.getLogger("dbgtui.wire")

REQUEST_SECONDS = 30


class RequestError(DebugError):
    """The adapter answered that a request failed."""


class ConnectionLostError(DebugError):
    """The adapter has died, hung up, or sent something that is not DAP."""


@dataclass(frozen=True)
class Link:
    """The two streams that lead to an adapter, over a socket or a pair of pipes."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @property
    def descriptor(self) -> int:
        """Return the file descriptor that we write to."""
        end = self.writer.get_extra_info("socket") or self.writer.get_extra_info("pipe")
        return int(end.fileno())

    def acknowledge(self) -> None:
        """Send TCP's ACK at once, since a peer that writes in two parts would wait 40 ms for it."""
        connection = self.writer.get_extra_info("socket")
        if connection and hasattr(socket, "TCP_QUICKACK"):
            with contextlib.suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)


class DapClient:
    def __init__(
        self,
        name: str,
        link: Link,
        on_event: Callable[[str, Json], None],
        on_request: Callable[[str, Json], Awaitable[Json]],
        event_defaults: Mapping[str, Json] = {},
    ) -> None:
        """`event_defaults` supplies the fields that this adapter leaves out of its events."""
        self._event_defaults = event_defaults
        self.name = name
        self._link = link
        self._on_event = on_event
        self._on_request = on_request
        self._sequence = itertools.count(1)
        self._pending: dict[int, asyncio.Future[Json]] = {}
        self._tasks = Tasks()
        self._loss: str | None = None

    async def listen(self) -> ConnectionLostError:
        """Read until the connection is lost, then fail every pending request.

        An exception from a listener is a bug of ours. It is raised as it is, and never reported as
        the adapter's fault.
        """
        loss = f"dbgtui has closed its connection to {self.name}; restart to go on."
        try:
            decoder = Decoder()
            while data := await self._read():
                for message in decoder.feed(data):
                    self._receive(message)
                    if message["type"] == "response":
                        # The requester must run first, because the next event may use an id from
                        # this answer.
                        await asyncio.sleep(0)
            raise FramingError("it closed the connection")
        except FramingError as error:
            loss = f"{self.name} is gone ({error}); restart to go on."
        finally:
            self._loss = loss
            self._link.writer.close()
            self._tasks.cancel()
            for future in self._pending.values():
                if not future.done():
                    future.set_exception(ConnectionLostError(loss))
        return ConnectionLostError(loss)

    async def _read(self) -> bytes:
        try:
            data = await self._link.reader.read(1 << 18)
        except OSError as error:
            raise FramingError(str(error)) from None
        self._link.acknowledge()
        return data

    async def request(
        self, command: str, arguments: Json | None = None, timeout: float | None = None
    ) -> Json:
        timeout = timeout or REQUEST_SECONDS
        if self._loss:
            raise ConnectionLostError(self._loss)
        number = self._send({"type": "request", "command": command, "arguments": arguments or {}})
        future = self._pending[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(timeout):
                response = await future
        except TimeoutError:
            raise NoAnswerError(
                f"{self.name} did not answer {command} in {timeout:g} s; try again, or restart."
            ) from None
        finally:
            del self._pending[number]
        if not response.get("success"):
            raise RequestError(_failure_text(response))
        body: Json = response.get("body") or {}
        try:
            messages.check(body, messages.ANSWERS.get(command))
        except messages.MalformedError as error:
            raise NoAnswerError(
                f"{self.name}'s answer to {command} makes no sense ({error}); try a restart."
            ) from None
        return body

    def _send(self, message: Json) -> int:
        message["seq"] = number = next(self._sequence)
        self._trace("→", message)
        self._link.writer.write(encode(message))
        return number

    def _receive(self, message: Json) -> None:
        self._trace("←", message)
        defaults, body = self._event_defaults.get(str(message.get("event"))), message.get("body")
        if defaults and isinstance(body, dict):
            message["body"] = defaults | body
        _check(message)
        match message["type"]:
            case "response":
                future = self._pending.get(message["request_seq"])
                if future and not future.done():
                    future.set_result(message)
            case "event":
                self._on_event(message["event"], message.get("body") or {})
            case "request":
                self._tasks.start(self._answer(message))

    async def _answer(self, request: Json) -> None:
        response = {
            "type": "response",
            "request_seq": request["seq"],
            "command": request["command"],
        }
        try:
            body = await self._on_request(request["command"], request.get("arguments") or {})
            self._send(response | {"success": True, "body": body})
        except Exception as error:
            self._send(response | {"success": False, "message": explain(error)})

    def _trace(self, arrow: str, message: Json) -> None:
        if wire.isEnabledFor(logging.DEBUG):
            wire.debug("%s %s %.100000s", arrow, self.name, json.dumps(message))


def _check(message: Json) -> None:
    try:
        messages.check(message, messages.Message)
        messages.check(message, messages.KINDS.get(message["type"]))
    except messages.MalformedError:
        raise FramingError(f"it sent {json.dumps(message):.60} in place of a message") from None
    try:
        if message["type"] == "event":
            messages.check(message.get("body") or {}, messages.EVENTS.get(message["event"]))
        elif message["type"] == "request":
            messages.check(
                message.get("arguments") or {}, messages.REQUESTS.get(message["command"])
            )
    except messages.MalformedError as error:
        # The message may have reported a stop, so the program's state is now unknown.
        name = message["event" if message["type"] == "event" else "command"]
        raise FramingError(f"its {name} {message['type']} makes no sense: {error}") from None


def _failure_text(response: Json) -> str:
    body = response.get("body")
    detail = body.get("error") if isinstance(body, dict) else None
    detail = detail if isinstance(detail, dict) else {}
    text = detail.get("format") or response.get("message") or f"{response.get('command')} failed"
    values = detail["variables"] if isinstance(detail.get("variables"), dict) else {}
    return re.sub(
        r"\{(\w+)\}", lambda field: str(values.get(field[1], field[0])), str(text)
    ).strip()
