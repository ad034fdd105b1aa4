"""A debug adapter whose every message a test can hold back, reorder or spoil.

Its program only counts: at each stop it is one line further on, and its one local is that line's
number. Handles are the same at every stop, so a stale one is answered, and wrongly.
"""

import asyncio
import contextlib
import itertools

from dbgtui.backends.dap.framing import Decoder, encode
from dbgtui.backends.options import OwnAdapter

SOURCE = "pass\n" * 2_000
MOVES = ("next", "stepIn", "stepOut", "continue")


class FakeAdapter:
    def __init__(self, path):
        self.path = path
        self.line = 0
        self.depth = 1
        self.capabilities = {"supportsConfigurationDoneRequest": True}
        self.is_prompt = True
        """Otherwise requests wait in `inbox`, and messages in `outbox`."""
        self.spoil = lambda message: message
        """Gives what is sent in a message's place: another message, or any bytes."""
        self.inbox, self.outbox, self.heard = [], [], []
        self.move = None
        self._writer = None
        self._numbers = itertools.count(1)

    @contextlib.asynccontextmanager
    async def listening(self):
        """Yields the setting `adapters`."""
        server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        try:
            yield {"fake": OwnAdapter(address=f"127.0.0.1:{server.sockets[0].getsockname()[1]}")}
        finally:
            server.close()
            self.hang_up()

    async def _serve(self, reader, writer):
        self.hang_up()
        self._writer, decoder = writer, Decoder()
        with contextlib.suppress(OSError):
            while (data := await reader.read(65536)) and writer is self._writer:
                self.inbox += decoder.feed(data)
                if self.is_prompt:
                    self.catch_up()

    def hang_up(self):
        if self._writer:
            self._writer.close()
        self._writer, self.move, self.inbox, self.outbox = None, None, [], []

    def catch_up(self):
        while self.inbox:
            self.take(0)
        if self.move != "continue":
            self.halt()
        while self.outbox:
            self.send(0)

    def take(self, index):
        request = self.inbox.pop(index)
        command = request["command"]
        self.heard.append(command)
        body = self._answer(command, request["arguments"])
        answer = {"type": "response", "request_seq": request["seq"], "command": command}
        refusal = {"success": False, "message": "it is running"}
        self.outbox.append(answer | (refusal if body is None else {"success": True, "body": body}))

    def send(self, index):
        """Answers may overtake anything, but events keep their order."""
        if self.outbox[index]["type"] == "event":
            index = next(n for n, each in enumerate(self.outbox) if each["type"] == "event")
        message = self.spoil(self.outbox.pop(index) | {"seq": next(self._numbers)})
        self._writer.write(message if isinstance(message, bytes) else encode(message))

    def halt(self):
        if self.move:
            reason = {"continue": "breakpoint", "pause": "pause"}.get(self.move, "step")
            self.move, self.line = None, self.line + 1
            self.tell("stopped", reason=reason, threadId=1, allThreadsStopped=True)

    def tell(self, event, **body):
        self.outbox.append({"type": "event", "event": event, "body": body})

    def _answer(self, command, arguments):
        is_told_done = self.capabilities.get("supportsConfigurationDoneRequest")
        if self.move and command in (*MOVES, "stackTrace", "scopes", "variables", "evaluate"):
            return None
        if command == ("configurationDone" if is_told_done else "setExceptionBreakpoints"):
            self.move = "pause"
        elif command in MOVES or (command == "pause" and self.move):
            self.move = command
        elif command == "launch":
            self.tell("initialized")
        value = {"type": "int", "variablesReference": 0}
        frame = {"name": "count", "line": self.line, "source": {"path": str(self.path)}}
        return {
            "initialize": self.capabilities,
            "threads": {"threads": [{"id": 1, "name": "main"}]},
            "stackTrace": {"stackFrames": [frame | {"id": n} for n in range(self.depth)]},
            "scopes": {"scopes": [{"name": "Locals", "variablesReference": 1}]},
            "variables": {"variables": [{"name": "line", "value": str(self.line), **value}]},
            "evaluate": {"result": str(self.line), **value},
            "setBreakpoints": {
                "breakpoints": [{"verified": True, **it} for it in arguments.get("breakpoints", ())]
            },
        }.get(command, {})
