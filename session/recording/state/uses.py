"""A use is one evaluation of one expression: its value, its operands, and what it called.

The log does not tie an expression to its operands. Their sites are known from the source, so each
operand's value is its site's last entry in the same call before the expression's own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import final

from dbgtui.session.recording.run.events import Call, Event, next_event
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Kind, Value, plain
from dbgtui.session.recording.state.copies import Class, Copy, class_numbered, copy_of, first_copy
from dbgtui.session.recording.state.variables import value_written, variable_of
from dbgtui.session.recording.store.layout import Fixed, Shape
from dbgtui.session.recording.store.log import Query

_RUN_CODE = ("call", "await", "sent", "delegate")


@dataclass(frozen=True)
class Callee:
    name: str
    """The name is `module:name` for a function or a class, and `.name` for a method in C."""
    receiver: Value | None = None
    function: Site | None = None
    """`function` is the callee's site, if the callee is recorded."""
    made: Class | None = None
    """`made` is the class, if the callee is one."""
    is_unbound: bool = False
    """An unbound method is called through its class, so its first argument is the receiver."""

    @property
    def method(self) -> str:
        """Return a method's own name, without that of its class."""
        return self.name.rpartition(".")[2]

    @property
    def title(self) -> str:
        return (
            self.name.removeprefix("builtins:")
            .removeprefix("__main__:")
            .lstrip("?:._")
            .replace(":", ".")
        )


@final
@dataclass(frozen=True)
class Use:
    """A site's last evaluation before a place."""

    site: Site
    call: Call
    before: int
    is_unfinished: bool = False
    """An unfinished evaluation is under way at `before`, and so has no value yet."""

    @classmethod
    def of(cls, event: Event) -> "Use":
        """Return the evaluation whose value an event logs."""
        return cls(event.site.expression, event.call, event.place + 1)

    @property
    def process(self) -> Process:
        return self.call.process

    @cached_property
    def event(self) -> Event | None:
        site = None if self.is_unfinished else self.site.entry_site
        return site and self.call.last_of(site, self.before)

    @property
    def end(self) -> int:
        """Return the place before which the operands were evaluated."""
        return self.event.place if self.event else self.before

    def at(self, site: Site) -> "Use":
        """Return the evaluation of one of this expression's operands."""
        call = self.call
        # A generator expression's first iterable is evaluated by its caller.
        if site.function is not call.function and call.caller:
            return Use(site, call.caller, call.start)
        is_own_entry = self.event is not None and site.entry_site is self.event.site
        return Use(site, call, self.end + is_own_entry)

    def operand(self, label: str) -> "Use | None":
        site = self.site.operand(label)
        return site and self.at(site)

    @property
    def operands(self) -> list[tuple[str, "Use"]]:
        return [(label, self.at(site)) for label, site in self.site.operands]

    @cached_property
    def value(self) -> Value | None:
        site = self.site
        if self.event:
            return self.event.value
        if site.kind == "local":
            return value_written(self.write)
        if site.kind == "choice":
            return self.chosen and self.chosen.value
        return constant_at(site, self.process)

    @property
    def write(self) -> Event | None:
        """Return the write whose value this read of a variable has got."""
        return variable_of(self.site, self.call).last_write(self.end)

    @cached_property
    def chosen(self) -> "Use | None":
        """Return the operand that has given `a or b`, or a similar choice, its value."""
        options = [use for label, use in self.operands if not label and use.place >= 0]
        return max(options, key=lambda use: use.place, default=None)

    @property
    def place(self) -> int:
        """Return the place at which the value was logged, or -1."""
        if self.event:
            return self.event.place
        return self.chosen.place if self.site.kind == "choice" and self.chosen else -1

    @cached_property
    def begin(self) -> int:
        """Return the place just after the operands, where the expression's own work begins."""
        last = self.call.last(None, self.end)
        return last.place + 1 if last else self.end

    def place_of_spreading(self, operand: "Use") -> int:
        """Return where a `*` or `**` operand has been read, before later ones could change it."""
        sites = [site for _, site in self.site.operands]
        later = sites[sites.index(operand.site) + 1 :]
        inner = [part for site in later for part in site.and_operands()]
        if not any(part.kind in _RUN_CODE for part in inner):
            return self.begin
        earlier = (self.at(site).place for site in sites if site not in later)
        logged = [part.entry_site for part in inner if part.entry_site]
        first = next(self.call.events(logged, range(max(earlier) + 1, self.begin)), None)
        return first.place if first else self.begin

    def invoked(self) -> Call | None:
        """Return the last recorded call that the expression's own work has started."""
        return next(self.call.callees(range(self.begin, self.end), backward=True), None)

    @cached_property
    def callee(self) -> Callee:
        use = self.operand("callee")
        event = use and use.event
        if event is None or event.value is None:
            return Callee(f"?:{self.site.name}")
        entry = self.process.log.entry(event.place - 1)
        is_bound = (
            entry
            and entry.site in (Fixed.RECEIVER, Fixed.SELF)
            and entry.subject == self.call.number
        )
        receiver = self.process.value(entry.tag, entry.payload) if entry and is_bound else None
        return callee_of(self.process, event.value, receiver, event.place)


def callee_of(process: Process, value: Value, receiver: Value | None, place: int) -> Callee:
    if value.kind is Kind.BUILTIN:
        if ":" in value.data:
            return Callee(value.data)
        owner = copy_of(process, receiver, place) if value.data == "__call__" else None
        if owner and owner.is_class:  # A metaclass calls `super().__call__` to make an instance.
            return callee_of(process, owner.value, None, place)
        return Callee(f".{value.data.rpartition('.')[2]}", receiver, is_unbound="." in value.data)
    is_numbered = value.kind in (Kind.OBJECT, Kind.METHOD)
    copy = first_copy(process, value.data, place) if is_numbered else None
    if copy is None:
        return Callee("?:?")
    if copy.kind.full_name == "typing:_GenericAlias" and (origin := copy.fields.get("__origin__")):
        return callee_of(process, origin, None, place)
    if copy.shape == Shape.TYPE:
        made = class_numbered(process, copy.number, place)
        return Callee(made.full_name, made=made)
    if function := copy.function:
        return Callee(f"{function.file.module}:{function.name}", receiver, function)
    if copy.shape == Shape.FUNCTION:
        return Callee(copy.label, receiver)
    return Callee(f"{copy.kind.full_name}.__call__", value)


def constant_at(site: Site, process: Process) -> Value | None:
    """Return a literal's value, which stands in the source and so is never logged."""
    if "string" in site.facts:
        return plain(process.decoded(site.file.string(site.facts["string"]))[0])
    return plain(site.facts["value"]) if "value" in site.facts else None


def call_under_way(call: Call, place: int) -> Use | None:
    """Return the call expression that is being evaluated at a place, if its operands are done."""
    last = call.last(None, place)
    site = last and last.site.consumer[0]
    return Use(site, call, place, is_unfinished=True) if site and site.kind == "call" else None


def method_calls(birth: Copy, before: int) -> Iterator[Use | None]:
    """Yield the calls of an object's unrecorded methods, the latest first, and None for each time
    that a method was passed on instead."""
    process, query = birth.process, Query([Fixed.RECEIVER], mentions=birth.number)
    for receiver in process.log.find(query, birth.end, before, backward=True):
        method = next_event(process, receiver.place)
        call, label = method.site.consumer if method else (None, "")
        yield evaluation_around(call, method) if method and call and label == "callee" else None


def evaluation_around(site: Site, mention: Event) -> Use:
    """Return the evaluation of a site that an operand's event is a part of."""
    call, entry_site = mention.call, site.entry_site
    log = call.process.log
    restart = next(call.statements(range(mention.place, log.end)), None)
    end = entry_site and call.next_of(entry_site, mention.place + 1, restart and restart.place)
    if end is None:
        return Use(site, call, mention.place + 1, is_unfinished=True)
    return Use(site, call, end.place + 1)
