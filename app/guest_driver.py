"""A Textual driver for a terminal that has joined from another process."""

import asyncio
import codecs
from typing import ClassVar, Protocol

from textual import events
from textual.driver import Driver
from textual.geometry import Size

from dbgtui.app.textual_internals import app_of, new_key_parser, set_terminal_size

_ESCAPE_SECONDS = 0.05
# These codes turn the alternate screen, the mouse and bracketed paste on, and the cursor and
# wrapping off.
_SET_UP = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1002h\x1b[?1006h\x1b[?2004h"


class Guest(Protocol):
    """The terminal of a person who has joined. Its input is keys, new sizes, and at last None."""

    size: tuple[int, int]
    input: asyncio.Queue[bytes | tuple[int, int] | None]

    def write(self, text: str) -> None: ...


def driver_for(terminal: Guest) -> type[Driver]:
    return type("GuestDriver", (_GuestDriver,), {"guest": terminal})


class _GuestDriver(Driver):
    """A driver that draws on a guest's terminal.

    The guest's own process puts that terminal in raw mode, and restores it afterwards.
    """

    guest: ClassVar[Guest]
    _listening: asyncio.Task[None] | None = None

    def write(self, data: str) -> None:
        self.guest.write(data)

    def start_application_mode(self) -> None:
        self.write(_SET_UP)
        self._resize(self.guest.size)
        self._listening = asyncio.create_task(self._listen())

    def _resize(self, size: tuple[int, int]) -> None:
        set_terminal_size(self, size)
        self.send_message(events.Resize(Size(*size), Size(*size)))

    async def _listen(self) -> None:
        parser, decoder = new_key_parser(), codecs.getincrementaldecoder("utf-8")(errors="replace")
        while True:
            try:
                async with asyncio.timeout(_ESCAPE_SECONDS):
                    given = await self.guest.input.get()
            except TimeoutError:
                given = b""
            if given is None:
                app_of(self).exit()
                return
            if isinstance(given, tuple):
                self._resize(given)
            elif text := decoder.decode(given):
                for message in parser.feed(text):
                    self.process_message(message)
            for message in parser.tick():
                self.process_message(message)

    def disable_input(self) -> None:
        if self._listening:
            self._listening.cancel()

    def stop_application_mode(self) -> None:
        self.disable_input()
