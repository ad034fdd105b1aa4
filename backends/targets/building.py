"""Building a program before it starts."""

import json
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dbgtui.backends.system.processes import Children
from dbgtui.backends.targets.tool_commands import launch_for_tool
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import BuildStep, Launch

_LAST_LINES = 12


async def built(launch: Launch, printed: Callable[[str], None]) -> Launch:
    """Run a launch's build steps, and return the launch of what they have built."""
    launch = launch_for_tool(launch)
    for step in launch.configured.build:
        messages = await _run(step, printed)
        if step.artifact is not None:
            # Rust's test harness would hold back a panic's message until the test has ended.
            env = {"RUST_TEST_NOCAPTURE": "1"} if step.command[1] == "test" else {}
            launch = launch.changed(program=_executable_among(messages, step), env=env)
    return launch


async def _run(step: BuildStep, printed: Callable[[str], None]) -> list[Any]:
    """Run a build step, and return the JSON messages that cargo printed, if any."""
    children, command = Children(), list(step.command)
    messages: list[Any] = []
    lines: list[str] = []
    if step.artifact is not None:
        if command[1:2] == ["run"]:
            command[1] = "build"
        command.insert(2, "--message-format=json-render-diagnostics")
    printed(f"[running {step.label}]\n")
    try:
        process = await children.spawn(
            command,
            cwd=step.folder,
            env=step.env,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.STDOUT,
        )
        assert process.stdout
        unfinished = b""
        while (data := await process.stdout.read(65536)) or unfinished:
            *whole, unfinished = (unfinished + (data or b"\n")).split(b"\n")
            for line in (raw.decode(errors="replace") for raw in whole):
                if step.artifact is not None and line.startswith('{"reason":'):
                    messages.append(json.loads(line))
                else:
                    lines = [*lines[1 - _LAST_LINES :], line]
                    printed(f"{line}\n")
        code = await process.wait()
    finally:
        await children.end()
    if code:
        failure = f"{step.label} failed with code {code}, so nothing was started; correct that."
        raise DebugError("\n".join([failure, *lines]))
    return messages


def _executable_among(messages: Sequence[Any], step: BuildStep) -> str:
    wanted: Mapping[str, str] = step.artifact or {}
    found = {
        message["executable"]: f"{message['target']['kind'][0]} {message['target']['name']}"
        for message in messages
        if message.get("executable")
        and message["profile"]["test"] == (step.command[1] in ("test", "bench"))
        and wanted.get("name", "").replace("-", "_")
        in ("", message["target"]["name"].replace("-", "_"))
        and wanted.get("kind") in (None, *message["target"]["kind"])
    }
    if len(found) != 1:
        raise DebugError(
            f"cargo has built {', '.join(sorted(found.values())) or 'no such program'}; "
            "choose one with --bin, --lib, --test or --example, or a configuration's filter."
        )
    return str(next(iter(found)))
