"""Memory, modules, symbols and types under LLDB, mostly by its commands."""

import dataclasses
import re
from collections.abc import Sequence

from dbgtui.backends.dap.adapters.lldb.reader import RUST_HASH, LldbReader
from dbgtui.backends.dap.machine import DapMachine
from dbgtui.backends.dap.reader import parse_address
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Field, Frame, Module, Symbol, Variable

_MOST_FIELDS = 500
_POINTER = re.compile(r"\*\s*(?:const|volatile|restrict)?$|\(\*\)[(\[][^>]*$")
_POINTERS_VALUE = re.compile(r"0x(?:[0-9a-f]{8}){1,2}\b")
"""This pattern tells a pointer by its value, for when a typedef hides its type."""
_SECTIONS_OF = re.compile(r"^Sections for '(.*)' \(", re.MULTILINE)
_LOADED_SECTION = re.compile(r"\[(0x\w+)-(0x\w+)\)(?!\*)")
_SUMMARY = r"Summary: (?:[^`\n]*`)?(.*)"
_LOOKED_UP = re.compile(rf"Address: .*?\[(0x\w+)\].*\n *{_SUMMARY}")
_PLACE = re.compile(r"(?: \+ (\d+))?(?: \[inlined\] .*)?(?: at [^ ].*:\d+)?$")


class LldbMachine(DapMachine):
    """Memory under LLDB, by commands where lldb-dap 19 has no request or gives no address."""

    reader: LldbReader

    async def address_of(self, expression: str, frame: Frame) -> int:
        value = await self.reader.evaluate(expression, frame)
        is_pointer = _POINTER.search(value.type) or _POINTERS_VALUE.match(value.value)
        if not (is_pointer or expression.startswith("$")):
            expression = f"&({expression})"
            value = await self.reader.evaluate(expression, frame)
        # LLDB copies a variable that is in a register, and gives the address of the copy.
        if name := re.fullmatch(r"&\(?(\w+)\)?", expression):
            command = f"frame variable --location --depth 0 {name[1]}"
            if re.match(r"(?!0x|error)\S*: \(", await self.reader.raw_command(command, frame)):
                raise DebugError(f"{name[1]} is not in memory here; evaluate it instead.")
        try:
            return parse_address(value.value) or int(value.value.partition(" ")[0], 0)
        except ValueError:
            raise DebugError(f"{expression} holds no address; evaluate it instead.") from None

    async def read_within_page(self, address: int, count: int) -> bytes:
        if self.reader.connection.flags.get("supportsReadMemoryRequest"):
            data = await super().read_within_page(address, count)
            # Only the command reads from the binary the memory that a dump leaves out.
            if data or not self.reader.run.launch.dump:
                return data
        text = await self.reader.checked(f"memory read --force -fx -s1 -c{count} {address:#x}")
        return bytes(int(byte, 16) for byte in re.findall(r" 0x([0-9a-f]{2})\b", text))

    async def write_memory(self, address: int, data: bytes) -> None:
        await self.reader.checked(f"memory write {address:#x} {data.hex(' ')}")

    async def modules(self) -> Sequence[Module]:
        listed, dump = await self._listed_modules(), self.reader.run.dump
        # A dump has the modules' sizes, and also the modules that LLDB skips for lack of an id.
        by_start = {module.start: module for module in listed}
        return [
            dataclasses.replace(by_start.get(module.start, module), end=module.end)
            for module in (dump.modules if dump else ())
        ] or listed

    async def _listed_modules(self) -> Sequence[Module]:
        parts = _SECTIONS_OF.split(await self.reader.checked("image dump sections"))
        ends = {
            path: max((int(end, 16) for _, end in _LOADED_SECTION.findall(sections)), default=None)
            for path, sections in zip(parts[1::2], parts[2::2], strict=True)
        }
        return [
            # Windows XP ends a module's name with a NUL, and LLDB keeps that.
            dataclasses.replace(
                module,
                name=module.name.rstrip("\0"),
                path=module.path.rstrip("\0"),
                end=ends.get(module.path),
            )
            for module in await super().modules()
        ]


class LldbSymbols:
    def __init__(self, reader: LldbReader) -> None:
        self._reader = reader

    async def matching(self, pattern: str, module: Module) -> Sequence[Symbol]:
        if module.start is None or re.search("['`]", pattern + module.name):
            return []
        run, file = self._reader.raw_command, f"'{module.name}'"
        # Look-ups give addresses within the file, so the offset at which it was loaded is added.
        slide = re.search(r"0x\w+", await run(f"image list --offset {file}", None))
        regex = re.sub(r"[][.+(){}|^$\\]", r"\\\g<0>", pattern).replace("*", ".*").replace("?", ".")
        found = set()
        is_whole = not re.search("[*?]", pattern)
        # The functions in a PDB are in no symbol table, and are found only by their whole names.
        by_regex = rf"--regex --symbol '^{regex}(\(.*)?$'"
        for query in [by_regex, f"--name '{pattern}'"] if is_whole else [by_regex]:
            text = await run(f"image lookup {query} {file}", None)
            for address, summary in _LOOKED_UP.findall(text):
                if slide and "symbol stub for" not in summary and "[inlined]" not in summary:
                    loaded = (int(address, 16) + int(slide[0], 16)) % 2**64
                    found.add(Symbol(RUST_HASH.sub("", _PLACE.sub("", summary, 1)), loaded))
        has_pdb = module.name.lower().endswith((".exe", ".dll")) and "loaded" in module.symbols
        if has_pdb and not (found or is_whole):
            raise DebugError("LLDB cannot search a PDB by a pattern; give a whole name.")
        return list(found)

    async def containing(self, address: int) -> Symbol | None:
        text = await self._reader.raw_command(f"image lookup --address {address:#x}", None)
        summary = re.search(_SUMMARY, text)
        place = summary and _PLACE.search(summary[1])
        if not (summary and place) or re.match(r"___lldb_unnamed|\S*\.\.\w|\S*PT_LOAD", summary[1]):
            return None
        return Symbol(RUST_HASH.sub("", summary[1][: place.start()]), address - int(place[1] or 0))

    async def parameters(self, frame: Frame) -> Sequence[str]:
        text = await self._reader.raw_command("frame variable --no-locals --depth 0", frame)
        return re.findall(r"^\(.*?\) (\w+) = ", text, re.MULTILINE)

    async def fields(self, type_name: str, frame: Frame) -> Sequence[Field]:
        # LLDB lists members only for a value, so we make one from whatever lies on the stack.
        stack = await LldbMachine(self._reader).address_of("$sp", frame)
        sample = await self.value_at(type_name, stack, frame)
        members = (await self._reader.children(sample, 0, _MOST_FIELDS)).items
        return [
            Field(member.name, member.type, await self._offset(sample.type, member.name, frame))
            for member in (members if sample.has_children else ())
        ]

    async def _offset(self, type_name: str, member: str, frame: Frame) -> int | None:
        try:
            pointer = await self._reader.evaluate(f"(void *)&(({type_name} *)0)->{member}", frame)
        except EvaluationError:
            return None
        return parse_address(pointer.value)

    async def value_at(self, type_name: str, address: int, frame: Frame) -> Variable:
        failures = []
        for keyword in ("", "struct "):  # A variable may hide a type of the same name.
            try:
                return await self._reader.evaluate(f"*({keyword}{type_name} *){address:#x}", frame)
            except EvaluationError as error:
                failures.append(error)
        if re.search("undeclared identifier|expected expression|unknown type", str(failures[0])):
            raise DebugError(f"There is no type {type_name}; check the name.")
        raise failures[0]
