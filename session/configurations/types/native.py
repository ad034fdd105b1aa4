"""The configuration types for C, C++ and Rust."""

import re

from dbgtui.session.base.launch import BuildStep
from dbgtui.session.configurations.entry import Entry
from dbgtui.session.configurations.types.common import (
    Fields,
    command_at,
    environment_of,
    mappings_of,
)

_TEMPLATE_GDB_PATH = "/usr/bin/gdb"
"""VS Code's template writes this path. We ignore it, since the gdb on PATH may be newer."""
_USUAL_SETUP = re.compile(r"-enable-pretty-printing|-gdb-set disassembly-flavor intel")
_SETS_UP = re.compile(r"(?:set|settings|handle|skip|source|dir|directory|type) .*")


def from_lldb(entry: Entry, fields: Fields) -> Fields:
    """Translate lldb-dap's own type, and CodeLLDB's, which shares most of its keys."""
    if given := entry.take("cargo", (dict, list), "an object or a list"):
        cargo = Entry(given if isinstance(given, dict) else {"args": given}, entry.folder)
        wanted = {name: str(value) for name, value in cargo.table("filter").items()}
        names_program = fields["program"] in (None, "${cargo:program}")
        command, folder = ["cargo", *cargo.words("args")], entry.folder / (cargo.path("cwd") or "")
        artifact = wanted if names_program else None
        entry.build.append(BuildStep("cargo", command, folder, environment_of(cargo), artifact))
    entry.drop("sourceLanguages")
    entry.decline("stdio", "expressions", "targetCreateCommands", "processCreateCommands")
    more: Fields = {"adapter": "lldb-dap", "dump": entry.path("coreFile")}
    if isinstance(entry.rest.get("sourceMap"), dict):
        more |= mappings_of(entry, "sourceMap")
    if port := entry.number("gdb-remote-port"):
        more["address"] = f"{entry.text('gdb-remote-hostname') or '127.0.0.1'}:{port}"
    return more


def from_gdb(entry: Entry, fields: Fields) -> Fields:
    """Translate gdb's own keys, and those of the Native Debug extension."""
    target, program = entry.text("target"), fields["program"] or entry.path("executable")
    entry.drop("remote", "valuesFormatting")
    entry.decline("ssh")
    more: Fields = {"adapter": "gdb", "args": fields["args"] or entry.words("arguments")}
    more["debugger_commands"] = _settings_among(entry, "autorun")
    if debugger := entry.path("gdbpath"):
        more["adapter_command"] = [command_at(entry, debugger)]
    if not (target and fields.get("attaches")):
        return more | {"program": program or target, "dump": entry.path("coreFile")}
    is_process = target.isascii() and target.isdecimal()
    return (
        more | {"program": program} | ({"pid": int(target)} if is_process else {"address": target})
    )


def from_microsoft(entry: Entry, fields: Fields) -> Fields:
    """Translate cppdbg and cppvsdbg. We run neither adapter, so no key is passed on."""
    adapter = {"gdb": "gdb", "lldb": "lldb-dap"}.get(entry.text("MIMode") or "")
    more = mappings_of(entry, "sourceFileMap") | {
        "adapter": adapter,
        "dump": entry.path("coreDumpPath", "dumpPath"),
        "address": entry.text("miDebuggerServerAddress"),
    }
    if fields["adapter"] == "cppvsdbg" and not more["dump"]:
        more["adapter"] = "cdb"
    debugger = entry.path("miDebuggerPath")
    if debugger and adapter != "lldb-dap" and debugger != _TEMPLATE_GDB_PATH:
        more |= {"adapter": "gdb", "adapter_command": [command_at(entry, debugger)]}
    elif debugger and adapter == "lldb-dap":
        entry.unhonoured.append(f"miDebuggerPath {debugger}; lldb-dap is used")
    more["debugger_commands"] = _settings_among(entry, "setupCommands")
    entry.decline(*entry.rest)
    return more


def _settings_among(entry: Entry, key: str) -> list[str]:
    """Take the commands that only set something up, since they run before the program exists."""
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
