"""Where somebody is looking, and what can be read from there without running any code."""

from collections.abc import Sequence
from dataclasses import dataclass

from dbgtui.session.backend import capabilities
from dbgtui.session.base.model import Frame, Page
from dbgtui.session.execution.state.process import Process, Stop, Thread
from dbgtui.session.execution.state.snapshot import FRAMES_PER_FETCH, Value


@dataclass(frozen=True)
class Viewpoint:
    """One frame of one thread at one stop."""

    stop: Stop
    thread: Thread
    index: int
    frame: Frame

    @classmethod
    def of(cls, stop: Stop) -> "Viewpoint":
        return cls(stop, stop.thread, stop.index, stop.frame)

    @property
    def process(self) -> Process:
        return self.thread.process

    async def stack(self, start: int = 0, count: int = FRAMES_PER_FETCH) -> Page[Frame]:
        return await self.stop.stack_of(self.thread, start, count)

    async def scopes(self) -> Sequence[Value]:
        return await self.stop.snapshot.scopes(self.frame)

    async def locals(self) -> Page[Value]:
        return await self.stop.snapshot.locals(self.frame)

    async def completions(self, text: str) -> Sequence[str]:
        """Return the debugger's completions for the name that the text ends with."""
        completer = self.process.debuggee.capabilities.get(capabilities.COMPLETIONS)
        if completer is None:
            return ()
        return await self.stop.snapshot.read(
            ("completions", text, self.frame), lambda: completer.completions(text, self.frame)
        )

    async def source_lines(self) -> Sequence[str]:
        """Fetch the source of a frame that has no file, but `has_text`."""
        provider = self.process.debuggee.capabilities.require(capabilities.SOURCE_TEXT)

        async def fetch() -> Sequence[str]:
            text = await provider.source_text(self.frame)
            return tuple(text.replace("\r\n", "\n").removesuffix("\n").split("\n"))

        return await self.stop.snapshot.read(("text", self.frame.origin), fetch)
