"""The tool that lists frames, threads and tasks."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from dbgtui.mcp_bridge.replies import formats
from dbgtui.mcp_bridge.tools.tool import Arguments, Call
from dbgtui.session.backend.reading import AsyncTask
from dbgtui.session.base.model import Page
from dbgtui.session.base.text import clip, plural, visible
from dbgtui.session.execution.state.process import Stop, Thread
from dbgtui.session.session import Session

_FRAMES_OF_EACH_THREAD = 8
_NAMED_OF_EACH_GROUP = 8
_THREADS_WITH_STACKS = 1_000


class Stack(Arguments):
    thread: int | Literal["all"] | None = Field(None)
    start: int = Field(0, ge=0)
    count: int | None = Field(None, ge=1, le=200, description="default 20; for all threads, 8")


async def stack(call: Call, arguments: Stack) -> str:
    """List one thread's frames, or all threads', grouped."""
    session = call.session
    if arguments.thread == "all":
        return await _all_stacks(call, arguments.start, arguments.count or _FRAMES_OF_EACH_THREAD)
    thread = (
        await session.inspector.thread(arguments.thread)
        if arguments.thread
        else session.control.current_stop().thread
    )
    page = await session.inspector.stack(call.agent, thread, arguments.start, arguments.count or 20)
    lines = formats.stack_lines(session, page)
    if page.remaining:
        lines.append(f"… {page.remaining:,} more: stack(thread={thread.number}, start={page.end})")
    if lines and (tasks := await _tasks_of(thread)):
        lines.append(f'({plural(len(tasks), "asyncio task")}: stack(thread="all"))')
    return "\n".join(lines) or f"the stack has no frame {arguments.start}"


async def _all_stacks(call: Call, start: int, count: int) -> str:
    session = call.session
    threads = list((await session.control.threads()).items())
    listed = dict(threads[:_THREADS_WITH_STACKS])
    pages = await session.inspector.stacks(call.agent, listed, start, count)
    groups: dict[tuple[str, ...], list[str]] = {}
    for thread, name in listed.items():
        page = pages.get(thread, "running; pause to see its stack")
        if isinstance(page, Page):
            frames = formats.stack_lines(session, page)
            if page.remaining:
                frames.append(f"… {page.remaining:,} more")
        else:
            frames = [visible(str(page))]
        groups.setdefault((thread.process.name, *frames), []).append(f"{thread.number} {name}")
    lines = []
    for (process, *frames), members in groups.items():
        lines += [f"{_heading('thread', members)} in {process}", *(f"  {f}" for f in frames)]
    if rest := threads[_THREADS_WITH_STACKS:]:
        lines.append(f"… {plural(len(rest), 'more thread')}, from {rest[0][0].number}")
    for thread in {thread.process: thread for thread, _ in threads}.values():
        if stop := thread.process.stop:
            lines += await formats.lock_lines(stop)
            lines += _task_lines(session, stop, await stop.tasks())
    return "\n".join(lines)


async def _tasks_of(thread: Thread) -> Sequence[AsyncTask]:
    return await thread.process.stop.tasks() if thread.process.stop else ()


def _task_lines(session: Session, stop: Stop, tasks: Sequence[AsyncTask]) -> list[str]:
    groups: dict[tuple[str, ...], list[AsyncTask]] = {}
    for task in tasks:
        own = [frame for frame in task.frames if not frame.is_library] or task.frames
        frames = (f"  {formats.frame_line(session, frame)}" for frame in own)
        state = f"awaits {task.awaits}" if task.awaits else "is ready or running"
        groups.setdefault((state, *frames), []).append(task)
    lines = []
    for (state, *stack), members in groups.items():
        line = f"{_heading('task', [task.name for task in members])} {visible(clip(state, 200))}"
        threads = filter(None, map(stop.thread_of, members[:_NAMED_OF_EACH_GROUP]))
        if numbers := ", ".join(str(thread.number) for thread in threads):
            line += f" (thread={numbers})"
        lines += [line, *stack]
    return lines


def _heading(kind: str, members: Sequence[str]) -> str:
    names = visible(", ".join(clip(name, 80) for name in members[:_NAMED_OF_EACH_GROUP]))
    if unnamed := members[_NAMED_OF_EACH_GROUP:]:
        names += f" and {len(unnamed):,} more"
    who = kind if len(members) == 1 else f"{len(members):,} {kind}s with one stack:"
    return f"{who} {names}"
