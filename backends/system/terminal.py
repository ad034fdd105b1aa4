"""What the program runs on: a pseudo-terminal, or on Windows, which has none, pipes."""

import asyncio
import codecs
import locale
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from dbgtui.backends.system import pseudo_terminal
from dbgtui.backends.system.processes import Children, interrupt
from dbgtui.session.base.errors import DebugError

_LAST_OUTPUT_SECONDS = 0.5


class Terminal(Protocol):
    path: str | None
    """The device's path is for a debugger that opens the terminal by itself."""

    async def spawn(
        self,
        children: Children,
        command: Sequence[str],
        cwd: Path | str | None,
        env: Mapping[str, str | None],
    ) -> asyncio.subprocess.Process: ...

    def drain(self) -> None:
        """Pass on what the program has written so far."""

    def send(self, text: str) -> None: ...

    def resize(self, columns: int, lines: int) -> None: ...

    async def close(self) -> None: ...


def open_terminal(
    printed: Callable[[str], None], stdin: int | None, *, outlives_us: bool
) -> Terminal:
    """`stdin` is a file descriptor that the program reads in place of what is sent."""
    if sys.platform == "win32":
        return Pipes(printed, stdin)
    return pseudo_terminal.PseudoTerminal(printed, stdin, outlives_us=outlives_us)


class Inherited:
    """Gives the program dbgtui's own input and output. Any text that is sent interrupts it."""

    path: str | None = None

    async def spawn(
        self,
        children: Children,
        command: Sequence[str],
        cwd: Path | str | None,
        env: Mapping[str, str | None],
    ) -> asyncio.subprocess.Process:
        self._program = await children.spawn(
            command, cwd=cwd, env=env, stdin=None, stdout=None, stderr=None
        )
        return self._program

    def drain(self) -> None:
        pass

    def resize(self, columns: int, lines: int) -> None:
        pass

    def send(self, text: str) -> None:
        interrupt(self._program)

    async def close(self) -> None:
        pass


class Pipes:
    """Stands in for a terminal on Windows."""

    path: str | None = None

    def __init__(self, printed: Callable[[str], None], stdin: int | None) -> None:
        self._printed = printed
        self._stdin = stdin
        self._input: asyncio.StreamWriter | None = None
        self._readers: list[asyncio.Task[None]] = []

    async def spawn(
        self,
        children: Children,
        command: Sequence[str],
        cwd: Path | str | None,
        env: Mapping[str, str | None],
    ) -> asyncio.subprocess.Process:
        process = await children.spawn(
            command,
            cwd=cwd,
            env={"PYTHONUNBUFFERED": "1", **env},  # On a pipe, Python would hold its output back.
            stdin=subprocess.PIPE if self._stdin is None else self._stdin,
            stderr=subprocess.STDOUT,
        )
        assert process.stdout
        self._input = process.stdin
        self._readers.append(asyncio.create_task(self._pass_on(process.stdout)))
        return process

    async def _pass_on(self, output: asyncio.StreamReader) -> None:
        decoder = codecs.getincrementaldecoder(locale.getencoding())(errors="replace")
        while data := await output.read(65536):
            self._printed(decoder.decode(data))

    def drain(self) -> None:
        pass  # Each piece is passed on as it comes.

    def resize(self, columns: int, lines: int) -> None:
        pass  # A pipe has no size.

    def send(self, text: str) -> None:
        if self._input is None or self._input.is_closing():
            raise DebugError("The program's input is closed or redirected; restart it to type.")
        if text == "\x04":
            self._input.close()
        else:
            self._input.write(text.encode(locale.getencoding(), errors="replace"))

    async def close(self) -> None:
        if self._readers:
            _, unfinished = await asyncio.wait(self._readers, timeout=_LAST_OUTPUT_SECONDS)
            for reader in unfinished:
                reader.cancel()
