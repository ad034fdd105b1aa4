"""Talking to one cdb or kd: a command at a time, and nothing at all while it is not listening.

cdb reads no input while the target runs, and keeps what was sent for the next stop. So a command is
sent only after a marker has just come back. A marker that does not come back tells us that the
target runs, and its late return tells us that the target has stopped. Nothing here breaks in on a
timeout, since that would freeze a machine that somebody has just set going.
"""

import asyncio
import itertools
import locale
import logging
import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from dbgtui.backends.cdb import grammar
from dbgtui.backends.cdb.framing import Framer, Marker, MarkerKind, OutputLine
from dbgtui.backends.system.processes import interrupt
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.tasks import Tasks

wire = logging.getLogger("dbgtui.wire")

_ECHO_SECONDS = 2
SETTLING_SECONDS = 0.3
"""A break that comes before cdb has taken up its `g` is lost."""
_BREAK_LOST_SECONDS = 3
"""After this long with no stop, a new pause sends another break."""
_MAX_REPLY_LINES = 200_000


class BusyError(DebugError):
    """cdb is not listening. `EngineListener.came_back` is called when it listens again."""


@dataclass
class BusyPeriod:
    """A time in which cdb is not listening, and what we know of why."""

    is_move: bool = False
    """cdb is running the target, and not merely working on a slow command."""
    may_go_on: bool = False
    """The move is the session's own or a plain `g`, so it can be resumed after a halt."""
    began: float = field(default_factory=time.monotonic)
    broken_off: float | None = None
    """This is the time at which we last sent a break."""
    is_only_for_a_moment: bool = False
    """We broke in only to set breakpoints, and nobody has asked for a pause."""


class EngineListener(Protocol):
    def printed(self, text: str) -> None:
        """Take output that answers no command of ours."""

    def overheard(self, text: str) -> None:
        """Hear that another client is at work. `text` is its command, or empty if unknown."""

    def went_busy(self) -> None: ...

    def came_back(self) -> None: ...


class Engine:
    """The pipes to one cdb or kd, which other clients may be sharing."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        # On Windows this is the ANSI code page, which cdb uses too.
        self._encoding = locale.getencoding()
        self._turn = asyncio.Lock()
        self._tasks = Tasks()
        self._process: asyncio.subprocess.Process | None = None
        self._nonce = secrets.token_hex(4)
        self._numbers = itertools.count(1)
        self._awaited = ""
        self._arrival: asyncio.Future[bool] | None = None
        self._sent: deque[str] = deque(maxlen=2)
        self._reply: list[str] | None = None
        self._is_others_look = False
        self.framer = Framer(self._encoding)
        self.is_busy = True
        self.busy_period = BusyPeriod()
        self.has_answered = False
        self.interruptions = 0
        """This count grows whenever another client is heard."""
        self.heeded = 0
        """The session knows the outcome of this many interruptions."""
        self.last_words: deque[str] = deque(maxlen=4)

    async def serve(self, process: asyncio.subprocess.Process, listener: EngineListener) -> None:
        """Read from a newly started cdb until it is gone."""
        assert process.stdout
        self._listener = listener
        self._process, self.framer, self.has_answered = process, Framer(self._encoding), False
        self.last_words.clear()
        self._mark(MarkerKind.END)
        self._go_busy()
        try:
            while True:
                data = await process.stdout.read(1 << 16)
                wire.debug("← %r", data)
                for piece in self.framer.feed(data):
                    self._receive(piece)
                if self.framer.has_asked_for_input:
                    self.framer.has_asked_for_input = False
                    self._tasks.start(self._decline_input())
                if not data:
                    return
        finally:
            self._process = None
            self._go_busy()
            if self._arrival and not self._arrival.done():
                self._arrival.set_result(False)

    async def ask(self, command: str, kind: MarkerKind = MarkerKind.LOOK) -> str:
        return await self._tasks.finish(self._ask(command, kind))

    async def _ask(self, command: str, kind: MarkerKind) -> str:
        async with self._turn:
            await self._get_attention(kind)
            reply = self._reply = []
            self.write(command)
            await self._exchange(
                MarkerKind.END,
                self._timeout,
                f"`{command}` is still at work after {self._timeout:g} s. Its answer will come as "
                "output; wait for that, or pause to break it off.",
                f"The debugger was lost, so `{command}` may or may not have run; it was not sent "
                "again, so look before you repeat it.",
            )
            self._reply = None
            return "\n".join(reply).strip("\n")

    async def move(self, command: str, *, may_go_on: bool) -> None:
        """Send a command that runs the target, and return at once."""
        await self._tasks.finish(self._move(command, BusyPeriod(True, may_go_on)))

    async def _move(self, command: str, busy_period: BusyPeriod) -> None:
        async with self._turn:
            await self._get_attention(MarkerKind.DO)
            # The target may be at a stop that the session has not seen.
            if self.interruptions != self.heeded:
                raise DebugError("Another client has just been at work; look where the target is.")
            self.write(command)
            self._mark(MarkerKind.END)
            busy_period.began = time.monotonic()
            self._go_busy(busy_period)

    async def break_in(self, *, for_a_moment: bool = False) -> None:
        busy_period = self.busy_period
        await asyncio.sleep(busy_period.began + SETTLING_SECONDS - time.monotonic())
        # A halted kernel would keep a break, or a second one, and stop for it later.
        if not (self.is_busy and self._process and busy_period is self.busy_period):
            return
        last, now = busy_period.broken_off, time.monotonic()
        if last is not None and (for_a_moment or now - last < _BREAK_LOST_SECONDS):
            busy_period.is_only_for_a_moment &= for_a_moment
        elif interrupt(self._process):
            busy_period.broken_off, busy_period.is_only_for_a_moment = now, for_a_moment
        else:
            raise DebugError("Windows did not deliver Ctrl+Break; run dbgtui from a console.")

    def break_for_a_moment(self) -> None:
        """Break in, since cdb takes breakpoints only at a stop. The session then resumes."""
        if self.is_busy and self.busy_period.may_go_on:
            self._tasks.start(self.break_in(for_a_moment=True))

    async def _decline_input(self) -> None:
        """Send the marker again, because a command that asked for input has swallowed it."""
        awaited = self._awaited
        await asyncio.sleep(SETTLING_SECONDS)
        if self._arrival and not self._arrival.done() and awaited == self._awaited:
            if self.framer.awaits_input:
                self.write("")
            self.write(f".echo {awaited}-{MarkerKind.END}")

    def write(self, line: str) -> None:
        if self._process and self._process.stdin:
            wire.debug("→ %s", line)
            self._sent.append(line)
            self._process.stdin.write(f"{line}\n".encode(self._encoding, errors="replace"))

    async def _get_attention(self, kind: MarkerKind) -> None:
        refusal = "The target is running, so nothing was sent; pause it, or wait for it to stop."
        if self.is_busy:
            raise BusyError(refusal)
        await self._exchange(kind, _ECHO_SECONDS, refusal, "The debugger was lost; try again.")

    async def _exchange(self, kind: MarkerKind, seconds: float, if_late: str, if_lost: str) -> None:
        arrival = self._mark(kind)
        await asyncio.wait([arrival], timeout=seconds)
        if not arrival.done():
            self._go_busy()
            raise BusyError(if_late)
        if not arrival.result():
            raise BusyError(if_lost)

    def _mark(self, kind: MarkerKind) -> asyncio.Future[bool]:
        self._awaited = f"dbgtui-{self._nonce}-{next(self._numbers)}"
        self._arrival = asyncio.get_running_loop().create_future()
        if self._process is None:
            self._arrival.set_result(False)
        self.write(f".echo {self._awaited}-{kind}")
        return self._arrival

    def _go_busy(self, busy_period: BusyPeriod | None = None) -> None:
        unfinished, self._reply = self._reply or [], None
        for text in unfinished:
            self._listener.printed(f"{text}\n")
        self.is_busy, self.busy_period = True, busy_period or BusyPeriod()
        self._listener.went_busy()

    def _receive(self, piece: OutputLine | Marker) -> None:
        if isinstance(piece, OutputLine):
            self._hear(piece)
            return
        is_ours = piece.name == self._awaited
        self._is_others_look = piece.kind is MarkerKind.LOOK and self._nonce not in piece.name
        if is_ours and self._arrival and not self._arrival.done():
            self._arrival.set_result(True)
            self._reply, self.has_answered = None, True
            if self.is_busy:
                self.is_busy = False
                self._listener.came_back()
        elif self._reply is not None and self._nonce not in piece.name:
            self._overhear(OutputLine(""))

    def _hear(self, line: OutputLine) -> None:
        if line.has_prompt and line.text in self._sent and (line.is_echo or not self._reply):
            self._is_others_look = False
        elif self._is_others_look:
            pass
        elif self._reply is not None and not line.is_echo:
            if len(self._reply) <= _MAX_REPLY_LINES:
                is_last = len(self._reply) == _MAX_REPLY_LINES
                self._reply.append("… the rest is cut; ask for less." if is_last else line.text)
        elif line.text.strip():
            self.last_words.append(line.text.strip())
            self._listener.printed(f"{'another client> ' if line.is_echo else ''}{line.text}\n")
            if not self.is_busy:
                self._overhear(line)

    def _overhear(self, line: OutputLine) -> None:
        self.interruptions += 1
        self._listener.overheard(line.text if line.has_prompt else "")
        if line.has_prompt and grammar.moves(line.text) and not self._turn.locked():
            self._mark(MarkerKind.END)
            self._go_busy(BusyPeriod(True, grammar.only_goes(line.text)))
