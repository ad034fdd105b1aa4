"""The breakpoints that are sent to an adapter, and the ids that the adapter gives them."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from dbgtui.backends.dap.framing import Json
from dbgtui.backends.dap.reader import DapReader
from dbgtui.session.backend.breakpoints import Binding, BreakpointSpec
from dbgtui.session.base.errors import DebugError, EvaluationError
from dbgtui.session.base.model import Frame
from dbgtui.session.source.locations import Access, Address, Data, Exceptions, Function, Group, Line

_REQUESTS: dict[Group, str] = {
    Function: "setFunctionBreakpoints",
    Address: "setInstructionBreakpoints",
    Data: "setDataBreakpoints",
}
_ACCESSES = {Access.WRITE: "write", Access.READ: "read", Access.ANY: "readWrite"}
NEEDS_A_STOP = "it names data in a stopped program; set it again at a stop"


class DapBreakpoints:
    """The breakpoints of one connection.

    Only places and conditions are sent. Adapters disagree on hit counts and log messages, so the
    session handles those.
    """

    fatal_filters: ClassVar[tuple[str, ...]] = ()
    """These exception filters are always on, beside the adapter's default ones."""

    def __init__(self, reader: DapReader) -> None:
        self._language = reader.connection.language
        self.reader = reader
        self.client = reader.client
        self.ids: dict[int, int] = {}
        """This table maps the adapter's id of a breakpoint to the session's."""
        self.placed: dict[int, tuple[BreakpointSpec, Binding]] = {}
        """This table has each breakpoint that was sent and its binding, by the session's id."""
        self.has_set_exceptions = False
        self.chosen_filters: Sequence[str] = ()
        self._groups: set[Group] = set()
        self._data_ids: dict[BreakpointSpec, str] = {}

    def ours_among(self, adapter_ids: Iterable[int]) -> list[int] | None:
        return [self.ids[number] for number in adapter_ids if number in self.ids] or None

    def placed_at(self, frame: Frame, ids: Iterable[int]) -> list[int]:
        """Return the session's `ids` whose breakpoints are on the frame's line."""
        placed = {number: self.placed[number] for number in ids}
        return [
            number
            for number, (spec, binding) in placed.items()
            if (binding.line or getattr(spec.location, "line", None)) == frame.line
            and getattr(spec.location, "path", frame.path) == frame.path
        ]

    async def met_in(self, frame: Frame, ids: Iterable[int]) -> list[int]:
        """Return the `ids` whose condition is true, absent, or left to the session to test."""
        met, language = [], self._language
        for spec in (self.placed[number][0] for number in dict.fromkeys(ids)):
            if not spec.condition or language.is_beyond_debugger(spec.condition, spec.location):
                met.append(spec.id)
                continue
            with contextlib.suppress(EvaluationError):
                test = await self.reader.evaluate(language.as_test(spec.condition), frame)
                met += [spec.id] if language.is_true(test.value) else []
        return met

    async def set(self, group: Group, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        if group is Exceptions:
            return await self.set_exceptions(specs)
        self._groups.add(group)
        if isinstance(group, Path):
            source = {"path": self.reader.run.path_map.remote(group), "name": group.name}
            request, arguments = "setBreakpoints", {"source": source}
        else:
            request, arguments = _REQUESTS[group], {}
        bindings: dict[BreakpointSpec, Binding] = {}
        described: dict[BreakpointSpec, Json] = {}
        for spec in specs:
            try:
                described[spec] = await self.describe(spec)
            except DebugError as error:
                bindings[spec] = Binding(False, message=str(error))
        answers = await self.send(request, {**arguments, "breakpoints": list(described.values())})
        for spec, answer in zip(described, answers, strict=False):
            bindings[spec] = self.binding_of(answer)
            self.placed[spec.id] = spec, bindings[spec]
            if "id" in answer:
                self.ids[answer["id"]] = spec.id
        return [bindings.get(spec, Binding(False, may_bind_later=True)) for spec in specs]

    async def send(self, request: str, arguments: Json) -> Sequence[Json]:
        return (await self.client.request(request, arguments)).get("breakpoints") or []

    async def clear(self) -> None:
        for group in tuple(self._groups):
            await self.set(group, [])

    async def describe(self, spec: BreakpointSpec) -> Json:
        is_beyond = self._language.is_beyond_debugger
        is_sent = spec.condition and not is_beyond(spec.condition, spec.location)
        if is_sent and not self.reader.connection.flags.get("supportsConditionalBreakpoints"):
            raise DebugError(f"{self.client.name} takes no conditions; set it without one")
        condition = {"condition": spec.condition} if is_sent else {}
        match spec.location:
            case Line(line=line):
                return {"line": line, **condition}
            case Function(name) | Exceptions(name):
                return {"name": name, **condition}
            case Address(address):
                return {"instructionReference": hex(address), **condition}
            case Data(expression, access):
                if spec not in self._data_ids:
                    if spec.frame is None:
                        raise DebugError(NEEDS_A_STOP)
                    self._data_ids[spec] = await self.identify_data(expression, spec.frame)
                return {
                    "dataId": self._data_ids[spec],
                    "accessType": _ACCESSES[access],
                    **condition,
                }

    async def identify_data(self, expression: str, frame: Frame) -> str:
        arguments = {"name": expression, "frameId": self.reader.handle_of(frame).id}
        body = await self.client.request("dataBreakpointInfo", arguments)
        if not body.get("dataId"):
            raise DebugError(body.get("description") or f"{expression} cannot be watched")
        return str(body["dataId"])

    def binding_of(self, answer: Json) -> Binding:
        return Binding(
            bool(answer.get("verified")),
            answer.get("line"),
            answer.get("message") or "",
            is_pending=answer.get("reason") == "pending",
            # LLDB gives no cause for a place that it may yet find in a library that loads later.
            may_bind_later=not answer.get("message"),
        )

    def filters(self) -> Mapping[str, str]:
        return {
            offer["filter"]: offer.get("label", "")
            for offer in self.reader.connection.flags.get("exceptionBreakpointFilters") or []
            if not offer.get("default") and offer["filter"] not in self.fatal_filters
        }

    async def set_exceptions(self, specs: Sequence[BreakpointSpec]) -> Sequence[Binding]:
        self.has_set_exceptions = True
        offered = self.reader.connection.flags.get("exceptionBreakpointFilters") or []
        names = [offer["filter"] for offer in offered]
        wanted = [spec.location.filter for spec in specs if isinstance(spec.location, Exceptions)]
        self.chosen_filters = wanted
        always = [offer["filter"] for offer in offered if offer.get("default")]
        filters = sorted({*always, *self.fatal_filters, *wanted} & set(names))
        # An adapter without configurationDone takes this request for the end of the configuration.
        if offered or not self.reader.connection.flags.get("supportsConfigurationDoneRequest"):
            await self.client.request("setExceptionBreakpoints", {"filters": filters})
        choices = f"{self.client.name}'s filters are {', '.join(names) or 'none'}"
        return [Binding(name in names, message=choices) for name in wanted]
