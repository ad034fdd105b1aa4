"""What each type of configuration means as a launch."""

import dataclasses
import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dbgtui.session.base.errors import DebugError
from dbgtui.session.base.files import expanded
from dbgtui.session.base.model import BuildStep, Configured, Launch
from dbgtui.session.configurations.entry import Entry, as_text
from dbgtui.session.configurations.processes import pid_named
from dbgtui.session.configurations.reading import read_env

Fields = dict[str, Any]
"""Those of a `Launch` and of its `Configured`, by name."""

_CONFIGURED = {each.name for each in dataclasses.fields(Configured)}
_KNOWN_TO_OUR_ENGINE = {
    "pathMappings",
    "subProcess",
    "showReturnValue",
    "gevent",
    "qt",
    "django",
    "jinja",
}
"""A Python configuration that switches on any other key, such as `pyramid`, goes to debugpy."""
_TEMPLATES_GDB = "/usr/bin/gdb"
"""It means no more than "gdb", and may be too old for DAP where the one on PATH is not."""
_USUAL_SETUP = re.compile(r"-enable-pretty-printing|-gdb-set disassembly-flavor intel")
_SETS_UP = re.compile(r"(?:set|settings|handle|skip|source|dir|directory|type) .*")


def launch_for(entry: Entry) -> Launch:
    name, kind = entry.text("name") or "the configuration", entry.text("type")
    request = entry.text("request") or "launch"
    if kind is None:
        raise DebugError("it has no type; give one, such as debugpy.")
    kind = kind.strip().lower() if kind.strip().lower() in _TYPES else kind
    if re.fullmatch(r"(pwa-)?(chrome|msedge|extensionHost)|firefox", kind):
        raise DebugError(f"the type {kind} runs in a browser or an editor; debug it there.")
    if request not in ("launch", "attach"):
        raise DebugError(f"the request {request} is neither launch nor attach; correct it.")
    # The program always has our terminal.
    entry.drop("console", "externalConsole", "runInTerminal", "terminal", "redirectOutput")
    entry.drop("presentation", "internalConsoleOptions", "outputCapture")
    for key in ("preLaunchTask", "postDebugTask"):
        if task := entry.text(key):
            entry.unhonoured.append(f"{key} {task!r} is not run, so do that yourself")
    entry.decline("serverReadyAction", "noDebug", "sudo", "debugServer", "pipeTransport")
    fields: Fields = {
        "adapter": kind,
        "program": entry.path("program"),
        "args": entry.words("args"),
        "cwd": entry.path("cwd"),
        "env": _environment(entry),
        "stop_on_entry": bool(entry.flag("stopOnEntry", "stopAtEntry")),
        "source_folders": [(entry.folder / each).resolve() for each in entry.words("sourceDirs")],
    }
    if debugger := entry.path("debuggerPath"):
        fields["adapter_command"] = [_command(entry, debugger), *entry.words("debuggerArgs")]
    if request == "attach":
        fields |= {"attaches": True, "pid": _process(entry)}
    fields |= _TYPES.get(kind, lambda *_: {})(entry, fields)
    entry.drop("purpose")
    fields |= {
        "name": name,
        "arguments": entry.rest,
        "unhonoured": entry.unhonoured,
        "build": entry.build,
    }
    configured = Configured(**{key: fields.pop(key) for key in _CONFIGURED & fields.keys()})
    return Launch(entry.folder, configured=configured, **fields)


def _process(entry: Entry) -> int | None:
    text = entry.text("processId", "pid")
    return (pid_named(text) or None) if text else None


def _command(entry: Entry, text: str) -> str:
    return str(entry.folder / expanded(text)) if re.search(r"[/\\]", text) else text


def _environment(entry: Entry) -> dict[str, str]:
    variables: dict[str, Any] = {}
    files = entry.take("envFile", (str, list), "a path") or []
    for name in [files] if isinstance(files, str) else files:
        path = entry.folder / expanded(str(name).replace("\\", "/"))
        if path.exists():
            values, odd_lines = read_env(path)
            variables |= values
            # The line itself is not shown, since it may hold a secret.
            entry.unhonoured += [
                f"line {line} of {path.name}, which is not NAME=VALUE" for line in odd_lines[:5]
            ]
        else:
            entry.unhonoured.append(f"envFile {name} does not exist")
    for key in ("environment", "env"):
        given = entry.take(key, (dict, list), "an object or a list") or {}
        for each in given.items() if isinstance(given, dict) else given:
            match each:
                case (str(name), value) | {"name": str(name), "value": value}:
                    variables[name] = value
                case str() if "=" in each:
                    name, _, variables[name] = each.partition("=")
                case _:
                    raise DebugError(f"each item of {key} needs a name and a value; correct it.")
    entry.unhonoured += [f"unsetting {name}" for name, value in variables.items() if value is None]
    return {name: as_text(value) for name, value in variables.items() if value is not None}


def _address(entry: Entry, fields: Fields, host: str, usual_port: int | None = None) -> Fields:
    if not fields.get("attaches") or fields["pid"]:
        return {}
    name, port = entry.text(host) or "127.0.0.1", entry.number("port") or usual_port
    return {"address": f"{name}:{port}"} if port else {}


def _mappings(entry: Entry, key: str) -> Fields:
    pairs = entry.table(key).items()
    folders = {old: new.get("editorPath") if isinstance(new, dict) else new for old, new in pairs}
    return {
        "path_mappings": {old: (entry.folder / str(new)).resolve() for old, new in folders.items()}
    }


def _python(entry: Entry, fields: Fields) -> Fields:
    if "listen" in entry.rest:
        entry.rest["listen"] = _listening_address(entry)
    if isinstance(entry.rest.get("code"), list):
        entry.rest["code"] = "\n".join(map(as_text, entry.rest["code"]))
    entry.rest |= entry.table("connect")
    arguments: list[str] = []
    if isinstance(entry.rest.get("python"), list):
        entry.rest["python"], *arguments = entry.words("python") or [""]
    program = fields["program"]
    if program and (entry.folder / program / "__main__.py").is_file():
        program = str(Path(program, "__main__.py"))
    just_my_code = entry.flag("justMyCode")
    chosen = _address(entry, fields, "host") | {
        "program": program,
        "module": entry.text("module"),
        "code": entry.text("code"),
        "env": _with_inherited_paths(fields["env"]),
        "native": bool(entry.flag("native")),
        "python": entry.path("python", "pythonPath"),
        "runtime_args": [*arguments, *entry.words("pythonArgs")],
        "into_libraries": None if just_my_code is None else not just_my_code,
    }
    is_for_tests = "debug-test" in str(entry.rest.pop("purpose", "")) and not fields.get("attaches")
    if is_for_tests and not (program or chosen["module"] or chosen["code"]):
        chosen["module"] = "pytest"  # VS Code would add the tests that were chosen.
    wanted = {key for key, value in entry.rest.items() if value} - _KNOWN_TO_OUR_ENGINE
    if wanted or "address" in chosen or "adapter_command" in fields:
        return chosen | {"adapter": "debugpy"}
    entry.drop(*(entry.rest.keys() - {"pathMappings", "subProcess"}))
    # The program runs on this machine, so a mapping that was written for another has no use.
    mappings = {there: here for there, here in _local_roots(entry).items() if Path(there).is_dir()}
    return chosen | {"adapter": "python", "path_mappings": mappings}


def _with_inherited_paths(env: dict[str, str]) -> dict[str, str]:
    """VS Code's Python extension puts these two before the inherited ones, not in their place."""
    inherited = {name: os.environ.get(name, "") for name in ("PATH", "PYTHONPATH") if env.get(name)}
    return env | {
        name: env[name] + os.pathsep + value
        for name, value in inherited.items()
        if value not in env[name]
    }


def _listening_address(entry: Entry) -> dict[str, Any]:
    given = Entry(entry.table("listen"), entry.folder)
    if (host := given.text("host")) not in (None, "localhost", "127.0.0.1"):
        entry.unhonoured.append(f"listen's host {host}; only loopback is used, so forward the port")
    if not 0 < (port := given.number("port") or 0) < 65536:
        raise DebugError("listen needs a port from 1 to 65535; correct it.")
    return {"host": "127.0.0.1", "port": port}


def _local_roots(entry: Entry) -> dict[str, Path]:
    pairs = entry.take("pathMappings", list, "a list") or []
    if not all(isinstance(it, dict) and {"localRoot", "remoteRoot"} <= it.keys() for it in pairs):
        raise DebugError("each of pathMappings needs a localRoot and a remoteRoot; correct it.")
    return {
        str(entry.folder / str(it["remoteRoot"])): (entry.folder / str(it["localRoot"])).resolve()
        for it in pairs
    }


def _node(entry: Entry, fields: Fields) -> Fields:
    # Steps pass over these anyway, and with anything to skip a pause takes js-debug seconds.
    skipped = entry.words("skipFiles")
    if skipped := [each for each in skipped if not re.search("node_(internals|modules)", each)]:
        entry.rest["skipFiles"] = skipped
    entry.decline("runtimeVersion")
    command = entry.words("command")
    arguments = entry.words("runtimeArgs")
    if port := entry.number("attachSimplePort"):
        entry.rest |= {"attachSimplePort": port, "continueOnAttach": True}
    else:  # js-debug opens the inspector by itself.
        given = itertools.pairwise(["", *arguments])
        arguments = [
            it for last, it in given if last != "--inspect-port" and not it.startswith("--inspect")
        ]
    if "remoteRoot" in entry.rest:
        entry.rest.setdefault("localRoot", str(entry.folder))
    more = _address(entry, fields, "address", 9229) | {"adapter": "node"}
    entry.drop("port")
    if command:
        entry.rest["runtimeExecutable"], *arguments = command
    elif not (program := fields["program"]):
        if (arguments or fields["args"]) and not fields.get("attaches"):
            entry.rest.setdefault("runtimeExecutable", "node")
    elif not (entry.folder / program).is_file():
        endings = (
            each for each in (".js", "/index.js") if (entry.folder / (program + each)).is_file()
        )
        more["program"] = program + next(endings, "")
    return more | {"runtime_args": arguments}


def _go(entry: Entry, fields: Fields) -> Fields:
    mode, program = entry.text("mode") or "auto", fields["program"]
    entry.drop("debugAdapter", "showLog", "apiVersion")
    entry.decline("dlvFlags", "dlvLoadConfig", "dlvToolPath", "trace", "logOutput", "asRoot")
    more = _address(entry, fields, "host") | {"dump": entry.path("coreFilePath")}
    if program and not fields.get("attaches"):
        path = entry.folder / program
        if program.endswith("_test.go") and mode in ("auto", "test"):
            mode, path = "test", path.parent
        if mode in ("test", "replay"):
            entry.rest["mode"] = mode
        more |= {
            "program": str(path),
            "cwd": fields["cwd"] or str(path if path.is_dir() else path.parent),
        }
    return more | {"adapter": "dlv", "runtime_args": entry.words("buildFlags")}


def _lldb(entry: Entry, fields: Fields) -> Fields:
    """lldb-dap's own type, and CodeLLDB's, which shares most of its keys."""
    if given := entry.take("cargo", (dict, list), "an object or a list"):
        cargo = Entry(given if isinstance(given, dict) else {"args": given}, entry.folder)
        wanted = {name: str(value) for name, value in cargo.table("filter").items()}
        names_program = fields["program"] in (None, "${cargo:program}")
        command, folder = ["cargo", *cargo.words("args")], entry.folder / (cargo.path("cwd") or "")
        artifact = wanted if names_program else None
        entry.build.append(BuildStep("cargo", command, folder, _environment(cargo), artifact))
    entry.drop("sourceLanguages")
    entry.decline("stdio", "expressions", "targetCreateCommands", "processCreateCommands")
    more: Fields = {"adapter": "lldb-dap", "dump": entry.path("coreFile")}
    if isinstance(entry.rest.get("sourceMap"), dict):
        more |= _mappings(entry, "sourceMap")
    if port := entry.number("gdb-remote-port"):
        more["address"] = f"{entry.text('gdb-remote-hostname') or '127.0.0.1'}:{port}"
    return more


def _gdb(entry: Entry, fields: Fields) -> Fields:
    """gdb's own keys, and those of the Native Debug extension."""
    target, program = entry.text("target"), fields["program"] or entry.path("executable")
    entry.drop("remote", "valuesFormatting")
    entry.decline("ssh")
    more: Fields = {"adapter": "gdb", "args": fields["args"] or entry.words("arguments")}
    more["debugger_commands"] = _settings_among(entry, "autorun")
    if debugger := entry.path("gdbpath"):
        more["adapter_command"] = [_command(entry, debugger)]
    if not (target and fields.get("attaches")):
        return more | {"program": program or target, "dump": entry.path("coreFile")}
    is_process = target.isascii() and target.isdecimal()
    return (
        more | {"program": program} | ({"pid": int(target)} if is_process else {"address": target})
    )


def _microsoft(entry: Entry, fields: Fields) -> Fields:
    """cppdbg and cppvsdbg. Neither is a DAP adapter that we run, so no key is passed on."""
    adapter = {"gdb": "gdb", "lldb": "lldb-dap"}.get(entry.text("MIMode") or "")
    more = _mappings(entry, "sourceFileMap") | {
        "adapter": adapter,
        "dump": entry.path("coreDumpPath", "dumpPath"),
        "address": entry.text("miDebuggerServerAddress"),
    }
    if fields["adapter"] == "cppvsdbg" and not more["dump"]:
        more["adapter"] = "cdb"
    debugger = entry.path("miDebuggerPath")
    if debugger and adapter != "lldb-dap" and debugger != _TEMPLATES_GDB:
        more |= {"adapter": "gdb", "adapter_command": [_command(entry, debugger)]}
    elif debugger and adapter == "lldb-dap":
        entry.unhonoured.append(f"miDebuggerPath {debugger}; lldb-dap is used")
    more["debugger_commands"] = _settings_among(entry, "setupCommands")
    entry.decline(*entry.rest)
    return more


def _settings_among(entry: Entry, key: str) -> list[str]:
    """They run before the program exists, so only those that set something up are taken."""
    taken = []
    for command in entry.take(key, list, "a list") or ():
        text = str(command.get("text") if isinstance(command, dict) else command)
        if _USUAL_SETUP.fullmatch(text):
            continue
        if _SETS_UP.fullmatch(plain := re.sub("^-gdb-set ", "set ", text)):
            taken.append(plain)
        else:
            entry.unhonoured.append(f"the setup command {text!r}")
    return taken


_TYPES: dict[str, Callable[[Entry, Fields], Fields]] = {
    **dict.fromkeys(("debugpy", "python"), _python),
    **dict.fromkeys(("node", "pwa-node", "node-terminal"), _node),
    **dict.fromkeys(("go", "dlv"), _go),
    **dict.fromkeys(("lldb", "lldb-dap", "lldb-vscode"), _lldb),
    **dict.fromkeys(("cppdbg", "cppvsdbg"), _microsoft),
    "gdb": _gdb,
}
