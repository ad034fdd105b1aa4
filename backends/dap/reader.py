"""The reader of threads, stacks and expressions through DAP. Subclasses add the variables."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.client import RequestError
from dbgtui.backends.dap.connection import DapConnection
from dbgtui.backends.dap.framing import Json
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

_COUNTED_FRAMES = 1_000


@dataclass(frozen=True)
class FrameHandle:
    id: int
    thread: int
    source: int = 0


class DapReader(ABC):
    library_paths: ClassVar[re.Pattern[str]] = re.compile("(?!)")

    def __init__(self, connection: DapConnection) -> None:
        self.connection = connection
        self.client = connection.client
        self.run = connection.run

    async def threads(self) -> Mapping[int, str]:
        body = await self.client.request("threads")
        return {thread["id"]: thread.get("name", "") for thread in body.get("threads") or []}

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self.connection.pid, None

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        rows, _ = await self.stack_rows(thread, start, count)
        total = start + len(rows)
        if len(rows) >= count:  # Steps need the true depth, and totalFrames may be a guess.
            total += len((await self.stack_rows(thread, total, _COUNTED_FRAMES))[0])
        return Page([self.frame_of(row, thread) for row in rows], start, total)

    async def stack_rows(self, thread: int, start: int, count: int) -> tuple[list[Json], int]:
        if not self.connection.flags.get("supportsDelayedStackTraceLoading"):
            body = await self.client.request("stackTrace", {"threadId": thread})
            rows = body.get("stackFrames") or []
            return rows[start : start + count], len(rows)
        arguments = {"threadId": thread, "startFrame": start, "levels": count}
        body = await self.client.request("stackTrace", arguments)
        return body.get("stackFrames") or [], body.get("totalFrames") or 0

    def frame_of(self, row: Json, thread: int) -> Frame:
        source = row.get("source") or {}
        origin = source.get("path") or source.get("name") or ""
        path = self.run.path_map.local_file(origin)
        handle = FrameHandle(row["id"], thread, source.get("sourceReference") or 0)
        return Frame(
            handle,
            row["name"],
            path,
            row.get("line", 0),
            origin,
            is_library=row.get("presentationHint") == "subtle" or self.is_library(origin, path),
            address=parse_address(row.get("instructionPointerReference")),
            has_text=path is None and handle.source > 0,
        )

    def is_library(self, origin: str, path: Path | None) -> bool:
        # System libraries name their sources by relative paths that lead nowhere.
        is_nowhere = path is None and not origin.startswith(("/", "<"))
        return is_nowhere or bool(self.library_paths.search(origin))

    def handle_of(self, frame: Frame) -> FrameHandle:
        if not isinstance(frame.handle, FrameHandle):
            raise DebugError(f"{self.client.name} has no such frame to look into; choose another.")
        return frame.handle

    async def run_expression(self, expression: str, frame: Frame | None, context: str) -> Json:
        arguments: Json = {"expression": expression, "context": context}
        if frame:
            arguments["frameId"] = self.handle_of(frame).id
        try:
            # Our limit is longer, so that the adapter's own limit, if it has one, strikes first.
            timeout = self.run.evaluate_timeout + 3
            return await self.client.request("evaluate", arguments, timeout)
        except RequestError as error:
            raise EvaluationError(str(error)) from None

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        return str((await self.run_expression(command, frame, "repl")).get("result", "")).rstrip()

    async def source_text(self, frame: Frame) -> str:
        reference = self.handle_of(frame).source
        arguments = {"sourceReference": reference, "source": {"sourceReference": reference}}
        return str((await self.client.request("source", arguments)).get("content", ""))

    async def completions(self, text: str, frame: Frame) -> Sequence[str]:
        arguments = {"text": text, "column": len(text) + 1, "frameId": self.handle_of(frame).id}
        rows = (await self.client.request("completions", arguments, timeout=3)).get("targets") or []
        return [row["label"] for row in rows if re.fullmatch(r"[\w$]+", row["label"])]

    @abstractmethod
    async def scopes(self, frame: Frame) -> Sequence[Variable]: ...

    @abstractmethod
    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]: ...

    @abstractmethod
    async def evaluate(self, expression: str, frame: Frame) -> Variable: ...

    @abstractmethod
    async def assign(self, variable: Variable, value: str, frame: Frame) -> None: ...


def parse_address(text: str | None) -> int | None:
    match = re.match(r"0[xX][0-9a-fA-F]+", text or "")
    return int(match[0], 16) if match else None


def cut_short(text: str) -> str:
    """Say in words that a value is cut, since three dots could be part of the value."""
    return f"{text} (cut short by the debugger; ask for a part of it)"
