"""Running a command on a real pty, and reading its screen."""

import asyncio
import contextlib
import fcntl
import os
import subprocess
import termios

import psutil
import pyte
from support import eventually


class Terminal:
    def __init__(self, command, cwd, *, size=(40, 150), env=None, stdin=None):
        self._ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, size)
        self.screen = pyte.Screen(size[1], size[0])
        self.raw = b""
        self._text = ""
        self._stream = pyte.ByteStream(self.screen)
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", **(env or {})},
            stdin=theirs if stdin is None else stdin,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
        )
        self._theirs = theirs
        asyncio.get_running_loop().add_reader(self._ours, self._read)

    def _read(self):
        data = os.read(self._ours, 65536)
        self.raw += data
        self._stream.feed(data)

    @property
    def text(self):
        if self.screen.dirty:  # pyte is slow to spell out its screen, and we ask all the time.
            self._text = "\n".join(line.rstrip() for line in self.screen.display)
            self.screen.dirty.clear()
        return self._text

    @property
    def modes(self):
        return termios.tcgetattr(self._theirs)

    def resize(self, lines, columns):
        self.screen.resize(lines, columns)
        termios.tcsetwinsize(self._theirs, (lines, columns))

    def close(self):
        """As when its window is closed."""
        asyncio.get_running_loop().remove_reader(self._ours)
        os.close(self._ours)
        self._ours = os.open(os.devnull, os.O_RDONLY)

    def type(self, keys):
        os.write(self._ours, keys.encode())

    async def shows(self, *texts):
        def all_shown():
            shown = self.text
            return all(text in shown for text in texts)

        await eventually(all_shown, explain=lambda: f"{texts} are not all on\n{self.text}")

    async def hides(self, text, keys):
        """The text must be on the screen first, or its absence would prove nothing."""
        await self.shows(text)
        self.type(keys)
        await eventually(lambda: text not in self.text, explain=lambda: self.text)

    async def exit_code(self):
        await eventually(lambda: self.process.poll() is not None, explain=lambda: self.text)
        return self.process.returncode

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        asyncio.get_running_loop().remove_reader(self._ours)
        self.process.kill()
        self.process.wait()
        for descriptor in (self._ours, self._theirs):
            with contextlib.suppress(OSError):
                os.close(descriptor)
