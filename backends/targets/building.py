"""Building a program before it starts, and the commands that both build and start one."""

import json
import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from dbgtui.backends.system.processes import Children
from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.model import BuildStep, Configured, Launch

_LAST_LINES = 12
_CARGO_TAKES_VALUE = re.compile(
    r"-[pFjZ]|--(?:package|bin|example|test|bench|features|profile|target|target-dir|jobs"
    r"|manifest-path|exclude|config|color)"
)
_GO_BUILD_FLAG = re.compile(r"--?(?:race|trimpath|(tags|mod|ldflags|gcflags))(=.*)?")
_GO_TEST_SWITCH = re.compile(r"--?(?:v|short|failfast|benchmem|.*=.*)")


async def built(launch: Launch, printed: Callable[[str], None]) -> Launch:
    """The launch of what its steps have built."""
    launch = _as_meant(launch)
    for step in launch.configured.build:
        messages = await _run(step, printed)
        if step.artifact is not None:
            launch = launch.changed(program=_executable_among(messages, step))
    return launch


async def _run(step: BuildStep, printed: Callable[[str], None]) -> list[Any]:
    """Returns what cargo has said in JSON."""
    children, command = Children(), list(step.command)
    messages: list[Any] = []
    lines: list[str] = []
    if step.artifact is not None:
        command[1:2] = ["build" if command[1:2] == ["run"] else "".join(command[1:2])]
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
            for line in (each.decode(errors="replace") for each in whole):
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
        each["executable"]: f"{each['target']['kind'][0]} {each['target']['name']}"
        for each in messages
        if each.get("executable")
        and each["profile"]["test"] == (step.command[1] in ("test", "bench"))
        and wanted.get("name", "").replace("-", "_")
        in ("", each["target"]["name"].replace("-", "_"))
        and wanted.get("kind") in (None, *each["target"]["kind"])
    }
    if len(found) != 1:
        raise DebugError(
            f"cargo has built {', '.join(sorted(found.values())) or 'no such program'}; "
            "choose one with --bin, --lib, --test or --example, or a configuration's filter."
        )
    return str(next(iter(found)))


def _as_meant(launch: Launch) -> Launch:
    """For `cargo test` and the like, it is not the tool that is to be debugged."""
    if launch.is_attach or launch.configured.name or launch.adapter:
        return launch
    match [launch.program, *launch.args]:
        case ["cargo", "run" | "test" as verb, *_]:
            return _cargo(launch, verb, launch.args[1:])
        case ["go", "run" | "test" as verb, *_]:
            return _go(launch, verb, launch.args[1:])
        case ["npm", "test" | "start" | "run", *_]:
            configured = Configured("npm", arguments={"runtimeExecutable": "npm"})
            given = {"runtime_args": launch.args, "stop_on_entry": False, "adapter": "node"}
            return launch.changed(program=None, args=(), configured=configured, **given)
    return launch


def _cargo(launch: Launch, verb: str, words: Sequence[str]) -> Launch:
    end = [*words, "--"].index("--")
    options = ["--no-run"] if verb == "test" else []
    args: list[str] = []
    for last, word in zip(["", *words], words[:end], strict=False):
        is_cargos = word.startswith("-") or _CARGO_TAKES_VALUE.fullmatch(last)
        (options if is_cargos else args).append(word)
    step = BuildStep("cargo", ["cargo", verb, *options], launch.working_directory, launch.env, {})
    # A test's main is the harness's, which is no place to stop.
    given = {"stop_on_entry": False} if verb == "test" else {}
    args += words[end + 1 :]
    return launch.changed(args=args, configured=Configured("cargo", build=[step]), **given)


def _go(launch: Launch, verb: str, words: Sequence[str]) -> Launch:
    package, flags, args, rest = "", list(launch.runtime_args), [], iter(words)
    for word in rest:
        if flag := _GO_BUILD_FLAG.fullmatch(word):
            flags.append(f"{word}={next(rest, '')}" if flag[1] and not flag[2] else word)
        elif word.startswith("-") and verb == "test":
            args.append(f"-test.{word.lstrip('-')}")
            args += [] if _GO_TEST_SWITCH.fullmatch(word) else [next(rest, "")]
        elif package or word.endswith("..."):
            raise DebugError("One package is debugged at a time; name its folder, as in ./pkg.")
        else:
            package = word
            args += rest if verb == "run" else []
    path = os.path.normpath(launch.working_directory / package)
    given: dict[str, Any] = {"cwd": path, "stop_on_entry": False} if verb == "test" else {}
    configured = Configured("go", arguments={"mode": "test"} if verb == "test" else {})
    return launch.changed(
        program=path, args=args, runtime_args=flags, adapter="dlv", configured=configured, **given
    )
