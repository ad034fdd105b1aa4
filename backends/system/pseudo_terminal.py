"""The pseudo-terminal that the program runs on."""

import asyncio
import codecs
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from dbgtui.backends.system.processes import Children
from dbgtui.session.base.errors import DebugError

_MAX_BYTES_AT_ONCE = 256 * 1024
_BYTES_BETWEEN_RESTS = 32 * 1024
_REST_SECONDS = 0.001
_MAX_INPUT_LINE_BYTES = 4_095 if sys.platform == "linux" else 1_023
_MAX_UNSENT_BYTES = 1_000_000


if sys.platform != "win32":
    import fcntl
    import termios

    class PseudoTerminal:
        def __init__(
            self, printed: Callable[[str], None], stdin: int | None, *, outlives_us: bool = False
        ) -> None:
            self._outlives_us = outlives_us
            self._printed = printed
            self._stdin = stdin
            self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
            self._unsent = b""
            self._loop = asyncio.get_running_loop()
            # We hold the program's end too, so that reading never fails between two processes.
            self._ours, self._theirs = os.openpty()
            self.path: str | None = os.ttyname(self._theirs)
            if stdin is not None:
                # A restarted program reads a file from its start again. A pipe cannot seek.
                with contextlib.suppress(OSError):
                    os.lseek(stdin, 0, os.SEEK_SET)
            os.set_blocking(self._ours, False)
            self._listen()

        def _listen(self) -> None:
            if self._ours >= 0:
                self._loop.add_reader(self._ours, self._read_and_rest)

        def _read_and_rest(self) -> None:
            """Pause between reads, or a flood of output would delay each step in handling a key."""
            self.drain(_BYTES_BETWEEN_RESTS)
            self._loop.remove_reader(self._ours)
            self._loop.call_later(_REST_SECONDS, self._listen)

        async def spawn(
            self,
            children: Children,
            command: Sequence[str],
            cwd: Path | str | None,
            env: Mapping[str, str | None],
        ) -> asyncio.subprocess.Process:
            """Start a process with this as its controlling terminal."""
            return await children.spawn(
                command,
                cwd=cwd,
                env=env,
                stdin=self._theirs if self._stdin is None else self._stdin,
                stdout=self._theirs,
                stderr=self._theirs,
                before_exec=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
            )

        def resize(self, columns: int, lines: int) -> None:
            termios.tcsetwinsize(self._theirs, (lines, columns))

        def drain(self, most: int = _MAX_BYTES_AT_ONCE) -> None:
            """Pass on what the program has written so far."""
            data = bytearray()
            with contextlib.suppress(OSError):
                while len(data) < most and (chunk := os.read(self._ours, 65536)):
                    data += chunk
            if text := self._decoder.decode(data):
                self._printed(text)

        def send(self, text: str) -> None:
            if self._stdin is not None:
                raise DebugError("The program's input is redirected; launch it without <.")
            data = text.encode(errors="replace")
            is_line_buffered = termios.tcgetattr(self._theirs)[3] & termios.ICANON
            if is_line_buffered and max(map(len, data.split(b"\n"))) > _MAX_INPUT_LINE_BYTES:
                raise DebugError(
                    f"A terminal takes at most {_MAX_INPUT_LINE_BYTES:,} bytes to a line; "
                    "give the program longer input in a file."
                )
            if len(self._unsent) + len(data) > _MAX_UNSENT_BYTES:
                raise DebugError("Over 1 MB of input would wait; let the program read it first.")
            self._unsent += data
            self._loop.add_writer(self._ours, self._write)

        def _write(self) -> None:
            with contextlib.suppress(BlockingIOError):
                self._unsent = self._unsent[os.write(self._ours, self._unsent) :]
            if not self._unsent:
                self._loop.remove_writer(self._ours)

        async def close(self) -> None:
            self.drain()
            self._loop.remove_reader(self._ours)
            self._loop.remove_writer(self._ours)
            if self._outlives_us:
                # A child may still hold the terminal, so `cat` passes its output on to ours.
                os.set_blocking(self._ours, True)
                subprocess.Popen(["cat"], stdin=self._ours, stderr=subprocess.DEVNULL)
            os.close(self._ours)
            os.close(self._theirs)
            self._ours = self._theirs = -1
