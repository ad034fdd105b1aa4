"""Commands such as `cargo test`, which both build a program and start it."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.launch import BuildStep, Configured, Launch

NODE_TOOLS = ("node", "npm", "npx", "pnpm", "pnpx", "yarn")
_CARGO_TAKES_VALUE = re.compile(
    r"-[pFjZ]|--(?:package|bin|example|test|bench|features|profile|target|target-dir|jobs"
    r"|manifest-path|exclude|config|color)"
)
# Go's flags are either for the build or for the test binary. A switch takes no value.
_GO_BUILD_FLAG = re.compile(
    r"[anpvx]|race|[am]san|cover(?:mode|pkg)?|work|trimpath|tags|mod\w*|\w+flags|build\w+|compiler"
    r"|linkshared|overlay|pgo|toolexec"
)
_GO_TEST_FLAG = re.compile(
    r"v|short|failfast|benchmem|fullpath|run|skip|bench|benchtime|count|cpu|list|parallel|shuffle"
    r"|timeout|fuzz\w*|\w+profile\w*|outputdir|trace"
)
_GO_SWITCH = re.compile(
    r"[anvx]|short|failfast|benchmem|fullpath|race|[am]san|cover|trimpath|work|buildvcs|modcacherw"
    r"|linkshared"
)


def launch_for_tool(launch: Launch) -> Launch:
    """Turn `cargo test` and the like into a launch of the program that the tool would start.

    With the adapter python, the tool is run as it is, and the Python that it starts is debugged.
    """
    tool, *words = [*(launch.command or [launch.program or ""]), *launch.args]
    if not tool or launch.is_attach or launch.configured.name:
        return launch
    as_program = launch.changed(program=tool, args=words, command=())
    name, may_be_node = Path(tool).stem, launch.adapter in (None, "node")
    if launch.adapter == "python":
        is_tool = tool in ("cargo", "go", *NODE_TOOLS)
        return launch.changed(program=None, args=(), command=[tool, *words]) if is_tool else launch
    match [name if Path(tool).suffix in ("", ".exe", ".cmd") else "", *words]:
        case ["cargo", "run" | "test" as verb, *rest]:
            return _cargo(as_program, verb, rest)
        case ["go", "run" | "test" as verb, *rest]:
            return _go(as_program, verb, rest)
        case ["node", script, *rest] if tool == "node" and may_be_node and _is_script(script):
            return as_program.changed(program=script, args=rest)
        case [runner, *_] if runner in NODE_TOOLS and may_be_node:
            return under_node(launch, tool, words, executable=tool)
    return launch


def under_node(launch: Launch, name: str, words: Sequence[str], *, executable: str) -> Launch:
    """Run a command under js-debug, which debugs every Node.js process that the command starts."""
    configured = Configured(shlex.join([name, *words]), arguments={"runtimeExecutable": executable})
    given = {"runtime_args": words, "stop_on_entry": False, "adapter": "node"}
    return launch.changed(program=None, args=(), command=(), configured=configured, **given)


def _is_script(word: str) -> bool:
    return not word.startswith("-") and word.endswith((".js", ".mjs", ".cjs"))


def _cargo(launch: Launch, verb: str, words: Sequence[str]) -> Launch:
    end = [*words, "--"].index("--")
    options = ["--no-run"] if verb == "test" else []
    args: list[str] = []
    for last, word in zip(["", *words], words[:end], strict=False):
        is_cargos = word.startswith("-") or _CARGO_TAKES_VALUE.fullmatch(last)
        (options if is_cargos else args).append(word)
    step = BuildStep("cargo", ["cargo", verb, *options], launch.working_directory, launch.env, {})
    # A test binary's main belongs to the harness, so a stop there would be useless.
    given = {"stop_on_entry": False} if verb == "test" else {}
    args += words[end + 1 :]
    return launch.changed(args=args, configured=Configured(build=[step]), **given)


def _go(launch: Launch, verb: str, words: Sequence[str]) -> Launch:
    package, flags, rest = "", list(launch.runtime_args), iter(words)
    args: list[str] = []
    for word in rest:
        if word == "-args":
            args += rest
        elif word.startswith("-"):
            flag = word.lstrip("-").removeprefix("test.")
            name = flag.partition("=")[0]
            is_for_test = verb == "test" and _GO_TEST_FLAG.fullmatch(name)
            if not (is_for_test or _GO_BUILD_FLAG.fullmatch(name)):
                if not package:
                    raise DebugError(f"{word} cannot be used under a debugger; leave it out.")
                args.append(word)  # The test defines this flag, as with -update.
                continue
            if name == flag and not _GO_SWITCH.fullmatch(name):
                flag += f"={next(rest, '')}"
            (args if is_for_test else flags).append(f"-test.{flag}" if is_for_test else f"-{flag}")
        elif package or word.endswith("..."):
            raise DebugError("One package is debugged at a time; name its folder, as in ./pkg.")
        else:
            package = word
            args += rest if verb == "run" else []
    if package.endswith(".go") and args[:1] and args[0].endswith(".go"):
        raise DebugError("Several files are built as a package; name its folder, as in go run .")
    path = os.path.normpath(launch.working_directory / package)
    given: dict[str, Any] = {"cwd": path, "stop_on_entry": False} if verb == "test" else {}
    configured = Configured(arguments={"mode": "test"} if verb == "test" else {})
    given |= {"adapter": launch.adapter or "dlv", "configured": configured}
    return launch.changed(program=path, args=args, runtime_args=flags, **given)
