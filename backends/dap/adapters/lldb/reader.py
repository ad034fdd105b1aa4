"""Frames, values and commands under lldb-dap."""

import contextlib
import dataclasses
import re
import sys
from collections.abc import AsyncIterator, Mapping
from pathlib import PureWindowsPath

from dbgtui.backends.dap.adapters.declarations import NOT_DECLARED, is_undeclared
from dbgtui.backends.dap.adapters.native import SYSTEM_SOURCES
from dbgtui.backends.dap.adapters.native_expressions import NativeReader
from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.generic_reader import GenericReader, Handle
from dbgtui.backends.dap.reader import cut_short, parse_address
from dbgtui.session.backend.reading import REGISTER_SCOPE
from dbgtui.session.base.errors import EvaluationError
from dbgtui.session.base.model import Frame, Page, Variable

RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")
_SIZED = re.compile(r"(?:0x\w+ )?size=[1-9]\d*")  # A reference has its address first.
_WRAPPER = re.compile(
    r"(?:const )?std::(?:__\w+::)?(?:unique_ptr|shared_ptr|optional|variant)<.*>(?: &)?$"
)
_VECTOR = re.compile(r"(?:const )?(?:std::vector|alloc::vec::Vec)<")
_LARGE = re.compile(r"size=\d{5}")
_BROKEN_TREE = "<not initialised, or damaged>"
_PAIR = re.compile(r"\{first:(\"(?:[^\"\\]|\\.)*\"|-?\d+), second:(.*)\}")
_DECLARATION = re.compile(r"^LOCAL: (\S+?):(\d+)(?::\d+)?: \(.*?\) (\w+) =", re.MULTILINE)
_SHADOWED = re.compile(r"(\w+) @ .*:(\d+)")
_STRING = re.compile(r"(?:const )?std::(?:string|(?:__cxx11::)?basic_string<char(?:, .*)?>)")
_PLAIN_PATH = re.compile(r"\w+(?:(?:\.|->)\w+)*")
_LOADER = re.compile(r"\bld-linux|\b(?:rtld|dl-\w+)\.c$")
_CUT = '"...'
_CUT_SUMMARY = re.compile(r'"\.\.\.|\.\.\.\}')
_READS_ONLY = re.compile(r"\*?\w+(?:(?:\.|->)\w+|\[\d+\])*")
_STRING_LIMIT = "target.max-string-summary-length"
_LONGEST_WHOLE = 1_000_000
_SUMMARY_ITEMS = 12
_MOST_LOCALS = 1_000
_AS_IN_GDB = {
    "info locals": "frame variable --no-args",
    "info args": "frame variable --no-locals",
    "info registers": "register read",
    "info threads": "thread list",
    "info frame": "frame info",
    "info breakpoints": "breakpoint list",
    "info sharedlibrary": "image list",
}


class LldbReader(NativeReader, GenericReader):
    library_paths = SYSTEM_SOURCES
    hidden_names = frozenset({"[raw]"})
    _scoped: Frame | None = None
    """lldb-dap takes the frame whose scopes were last asked for as the current one."""
    _has_listed_threads = False

    async def threads(self) -> Mapping[int, str]:
        # lldb-dap 21 first answers with the threads that it had at the start.
        if not self._has_listed_threads:
            self._has_listed_threads = True
            await super().threads()
        return await super().threads()

    async def stack(self, thread: int, start: int, count: int) -> Page[Frame]:
        page = await super().stack(thread, start, count)
        if start == 0 and page.items and _LOADER.search(page.items[0].origin):
            # Soon after libraries load, LLDB may keep the stack of its own stop in the loader. The
            # registers are right, and writing one back makes LLDB unwind anew.
            top = page.items[0]
            if value := re.search(r"= (0x\w+)", await self.raw_command("register read sp", top)):
                await self.raw_command(f"register write sp {value[1]}", top)
                self.forget_frame()
                return await super().stack(thread, start, count)
        return page

    def forget_frame(self) -> None:
        self._scoped = None

    def frame_of(self, row: Json, thread: int) -> Frame:
        frame = super().frame_of(row, thread)
        function = RUST_HASH.sub("", frame.function)
        # lldb-dap makes up a listing, with line numbers, for code that has no source.
        if frame.has_text or not frame.line:
            origin = PureWindowsPath(frame.origin.partition("`")[0].rstrip("\0")).name
            function = "??" if function.startswith("0x") else function
            return Frame(frame.handle, function, None, 0, origin, True, frame.address)
        return dataclasses.replace(frame, function=function)

    async def system_ids(self, thread: int) -> tuple[int | None, int | None]:
        return self.connection.pid, thread

    async def scopes(self, frame: Frame) -> list[Variable]:
        self._scoped = frame
        return list(await super().scopes(frame))

    async def reference_of(self, handle: Handle) -> int:
        # Scopes have the numbers 1 to 3 in every frame, and mean the frame last asked about.
        if handle.is_scope and handle.frame and handle.frame != self._scoped:
            await self.scopes(handle.frame)
        return handle.reference

    async def children(self, parent: Variable, start: int, count: int) -> Page[Variable]:
        is_scope = isinstance(parent.handle, Handle) and parent.handle.is_scope
        if not (is_scope and parent.name == REGISTER_SCOPE):
            page = await super().children(parent, start, count)
            if not page.total and re.match("size=[1-9]", parent.value):
                return Page.cut([Variable("…", "LLDB cannot list them; gdb can")], start, count)
            assert isinstance(parent.handle, Handle)
            items = list(map(_by_its_key, page.items))
            if parent.handle.parts and parent.handle.frame:
                items = await self._as_declared(items, parent.handle.frame)
            return Page([await self._with_contents(item) for item in items], page.start, page.total)
        general, *other_groups = (await super().children(parent, 0, 100)).items
        registers = (await super().children(general, 0, 500)).items
        width = max(
            (
                len(register.value.split()[0])
                for register in registers
                if register.value[:2] == "0x"
            ),
            default=0,
        )
        whole = [register for register in registers if len(register.value.split(" ")[0]) == width]
        return Page.cut([*whole, *other_groups], start, count)

    async def value_for(self, key: str, entry: Variable) -> Variable | None:
        """Return an entry's value if it has this key. An entry is a C++ pair or a Rust tuple."""
        summary = entry.handle.row["value"] if isinstance(entry.handle, Handle) else ""
        if not summary.startswith((f"{{first:{key}, ", f"({key}, ")):
            return None
        return (await self.children(entry, 0, 2)).items[-1]

    async def _with_true_length(self, string: Variable) -> Variable:
        """Say how much of a libstdc++ string is missing, since LLDB stops at the first NUL."""
        assert isinstance(string.handle, Handle)
        name, frame = string.handle.row.get("evaluateName") or string.name, string.handle.frame
        if _PLAIN_PATH.fullmatch(name) and sys.platform == "linux":
            with contextlib.suppress(EvaluationError, ValueError):
                length = await GenericReader.evaluate(self, f"{name}._M_string_length", frame)
                if hidden := max(0, int(length.value) - len(string.value[1:-1].encode())):
                    text = f"{string.value}…(+{hidden:,} bytes from a NUL on)"
                    return dataclasses.replace(string, value=text)
        return string

    async def _is_broken_tree(self, name: str, frame: Frame | None) -> bool:
        """Return whether a map or a set has broken links, which could keep LLDB going round."""
        header = f"{name}._M_t._M_impl._M_header"
        try:
            address = await GenericReader.evaluate(self, f"&{header}", frame)
        except EvaluationError:
            return False  # The value is not one of libstdc++'s trees.
        try:
            # In a sound tree, the header and the root are each other's parents.
            back = await GenericReader.evaluate(self, f"{header}._M_parent->_M_parent", frame)
        except EvaluationError:
            return not self.run.launch.dump  # A dump may leave the heap out.
        return parse_address(back.value) != parse_address(address.value)

    async def _with_contents(self, variable: Variable) -> Variable:
        """Add contents to a summary, where LLDB gives only a size or a smart pointer's address."""
        text, handle = variable.value.strip(), variable.handle
        if _STRING.fullmatch(variable.type) and re.fullmatch(r'"[^"\\]*"', text):
            return await self._with_true_length(variable)
        is_wrapper = _WRAPPER.match(variable.type)
        is_bare_array = variable.type.endswith("]") and (not text or " @ 0x" in text)
        is_container = _SIZED.fullmatch(text) or is_bare_array
        if not (isinstance(handle, Handle) and variable.has_children):
            return variable
        if not (is_wrapper or is_container):
            return variable
        if _LARGE.search(text) and not _VECTOR.match(variable.type):  # A typedef may hide a tree.
            name = handle.row.get("evaluateName") or variable.name
            if not _PLAIN_PATH.fullmatch(name.removeprefix("*")):
                return variable  # Checking the value might call a function again.
            if await self._is_broken_tree(f"({name})" if name[0] == "*" else name, handle.frame):
                return dataclasses.replace(variable, value=_BROKEN_TREE, has_children=False)
        count = 1 if is_wrapper else _SUMMARY_ITEMS
        if not is_wrapper and not handle.row.get("indexedVariables"):
            return variable  # lldb-dap would list the items only all at once.
        page = await GenericReader.children(self, variable, 0, count)
        items = list(map(_by_its_key, page.items))
        if is_wrapper and items:
            held = items[0]
            kind = f"({held.type}) " if held.type.endswith("*") else ""
            return dataclasses.replace(variable, value=f"{kind}{held.value}{_counts_in(text)}")
        parts = [
            item.value if item is was else f"{item.name} = {item.value}"
            for item, was in zip(items, page.items, strict=True)
        ]
        listed = ", ".join([*parts, "..."] if page.remaining else parts)
        size = "" if is_bare_array else f"{text} "
        return dataclasses.replace(variable, value=f"{size}{{{listed}}}") if items else variable

    async def _as_declared(self, variables: list[Variable], frame: Frame) -> list[Variable]:
        """Mark the locals that are not declared yet, and give the live one its plain name.

        LLDB tells locals with the same name apart by adding their lines.
        """
        if frame.path is None or self.run.launch.dump:
            return variables
        listing = await self.raw_command("frame variable --no-args -c -D 0 -R -s", frame)
        # A macro's variables are declared in its own file.
        own = (row for row in _DECLARATION.findall(listing) if row[0].endswith(frame.path.name))
        lines = {name: int(line) for _, line, name in own}
        shadowed = [(_SHADOWED.fullmatch(variable.name), variable) for variable in variables]
        live = {
            m[1]: variable
            for m, variable in sorted(
                (pair for pair in shadowed if pair[0]),
                key=lambda pair: int(pair[0][2]) if pair[0] else 0,
            )
            if m and not is_undeclared(frame, int(m[2]))
        }
        result = []
        for match, variable in shadowed:
            if is_undeclared(frame, int(match[2]) if match else lines.get(variable.name, 0)):
                result.append(dataclasses.replace(variable, value=NOT_DECLARED, has_children=False))
            elif match and live.get(match[1]) is variable:
                result.append(dataclasses.replace(variable, name=match[1]))
            else:
                result.append(variable)
        return result

    def variable_of(self, handle: Handle) -> Variable:
        variable = super().variable_of(handle)
        variable = dataclasses.replace(variable, is_cut=variable.value.endswith(_CUT))
        if self.run.launch.dump and variable.type.endswith("*"):
            # lldb-dap 19 shows a string that a dump leaves out as an empty one.
            return dataclasses.replace(variable, value=variable.value.removesuffix(' ""'))
        return variable

    async def whole_text(self, variable: Variable, frame: Frame) -> str:
        handle = variable.handle
        if _CUT in variable.value and isinstance(handle, Handle):
            if handle.container:
                async with self._whole_strings():
                    variable = await self._listed_again(handle.container, handle.row) or variable
            # Any other expression may have effects, and must not be run twice.
            elif _READS_ONLY.fullmatch(variable.name):
                return await self.whole_result(variable.name, frame)
        return _with_cuts_named(variable.value)

    async def _listed_again(self, container: Handle, row: Json) -> Variable | None:
        """Fetch an item again from its container, as LLDB cannot evaluate its own name for it."""
        index = re.fullmatch(r"\[(\d+)\]", row["name"])
        wanted = {"filter": "indexed", "start": int(index[1]), "count": 1} if index else {}
        same = [
            variable
            for variable in await self.fetch(container, wanted)
            if variable.name == row["name"]
        ]
        return await self._with_contents(_by_its_key(same[0])) if len(same) == 1 else None

    async def whole_result(self, expression: str, frame: Frame) -> str:
        async with self._whole_strings():
            return _with_cuts_named((await self.evaluate(expression, frame)).value)

    @contextlib.asynccontextmanager
    async def _whole_strings(self) -> AsyncIterator[None]:
        """Raise the limit on strings briefly. Left high, it slows each uninitialised string."""
        usual = int((await self.checked(f"settings show {_STRING_LIMIT}")).split()[-1])
        await self._limit_strings(_LONGEST_WHOLE)
        try:
            yield
        finally:
            await self._limit_strings(usual)

    async def _limit_strings(self, length: int) -> None:
        await self.checked(f"settings set {_STRING_LIMIT} {length}")
        # LLDB keeps the summaries that it has made until a formatter is added, for any type.
        await self.checked("type summary add -s none dbgtui_no_such_type")

    async def vector_register(self, name: str, frame: Frame) -> bytes:
        listing = await self.checked(f"register read {name}", frame)
        if not (digits := re.findall(r"0x([0-9a-f]{2})\b", listing)):
            raise EvaluationError(f"{name} is not available here; choose another register.")
        return bytes.fromhex("".join(digits))

    async def as_array(self, pointer: str, count: int, frame: Frame | None) -> str:
        item = await self.evaluate_as_it_is(f"({pointer})[0]", frame)
        return f"*({item.type}(*)[{count}])&({pointer})[0]"

    async def evaluate_as_it_is(self, expression: str, frame: Frame | None) -> Variable:
        if frame and frame.path and frame.path.suffix == ".rs" and expression.isidentifier():
            # LLDB would take the first variable of that name, not the one that shadows it.
            own = await self.children((await self.scopes(frame))[0], 0, _MOST_LOCALS)
            if found := next(
                (variable for variable in own.items if variable.name == expression), None
            ):
                return found
        try:
            return await self._with_contents(await GenericReader.evaluate(self, expression, frame))
        except EvaluationError as error:
            causes = re.findall(
                r"error: (?:<user expression \d+>:\d+:\d+: )?((?:.*:\n)?.*)", str(error)
            )
            raise EvaluationError(" ".join(causes[0].split()) if causes else str(error)) from None

    async def assign(self, variable: Variable, value: str, frame: Frame) -> None:
        # setVariable takes only literals.
        assert isinstance(variable.handle, Handle)
        name = variable.handle.row.get("evaluateName") or ""
        if re.fullmatch(r"\$\w+", name):  # Only the command makes LLDB unwind the stack anew.
            number = await self.evaluate(f"(unsigned long long)({value})", frame)
            await self.checked(f"register write {name[1:]} {number.value}", frame)
        elif name:
            await self.evaluate(f"{name} = {value}", frame)
        else:
            await super().assign(variable, value, frame)

    async def raw_command(self, command: str, frame: Frame | None) -> str:
        command = _AS_IN_GDB.get(command.strip(), command)
        if frame:  # A command runs in the frame last asked about, whatever the request names.
            await self.scopes(frame)
        answer = await super().raw_command(f"`{command}", frame)
        return answer.removeprefix(f"(lldb) {command}").lstrip("\n")

    async def checked(self, command: str, frame: Frame | None = None) -> str:
        answer = await self.raw_command(command, frame)
        if answer.startswith("error:"):
            raise EvaluationError(answer.removeprefix("error: "))
        return answer


def _by_its_key(item: Variable) -> Variable:
    """Name a map's entry by its key, since LLDB lists a map as numbered pairs."""
    pair = _PAIR.fullmatch(item.value) if item.type.startswith("std::pair<const ") else None
    if pair is None or not item.name.startswith("[") or "{" in pair[2] or " @ " in pair[2]:
        return item
    return Variable(f"[{pair[1]}]", pair[2], item.type, item.handle)


def _with_cuts_named(text: str) -> str:
    return cut_short(text) if _CUT_SUMMARY.search(text) else text


def _counts_in(summary: str) -> str:
    return found[0] if (found := re.search(r" strong=\d+ weak=\d+", summary)) else ""
