"""The writes to one attribute of a class and of all its instances, as `Order.total` asks for."""

from collections.abc import Iterator

from dbgtui.session.base.private_names import stored_name
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.writes import Write, given_to_setter, write_of, writes_to
from dbgtui.session.recording.run.events import Event, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import Site
from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.copies import Copy, copy_of, names_of_class
from dbgtui.session.recording.state.effects import SETTERS
from dbgtui.session.recording.state.heap import Arguments, stored_by
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, constant_at
from dbgtui.session.recording.state.variables import Variable, variable_of

_SETTERS = ("setattr", "__setattr__")
_OTHER_MAKERS = ("cls", "replace", "_replace", "evolve")


class ClassWrites:
    def __init__(self, class_name: str, attribute: str) -> None:
        self._class_name = class_name
        self._attribute = attribute
        self._names = dict.fromkeys([attribute, stored_name(attribute, class_name)])

    def between(
        self, recording: Recording, span: range, backward: bool
    ) -> Iterator[tuple[Variable | Slot, Write]]:
        for event in recording.events(self._sites, span, backward):
            if self._is_declaration(event.site):
                variable, own = (
                    variable_of(event.site, event.call),
                    range(event.place, event.place + 1),
                )
                yield from ((variable, write) for write in writes_to(variable, own, False))
            elif found := self._to_instance(event):
                yield found

    def _sites(self, process: Process) -> list[Site]:
        named = [it for name in self._names for it in process.sites_named(name, ("store", "write"))]
        stores = [site for site in named if site.kind == "store" or self._is_declaration(site)]
        calls = (site.entry_site for site in (*self._setters(process), *self._makers(process)))
        return [*stores, *filter(None, calls)]

    def _is_declaration(self, site: Site) -> bool:
        is_in_class = site.kind == "write" and site.scope.style == "class"
        is_named = is_in_class and site.name in self._names
        return is_named and f".{site.scope.name}".endswith(f".{self._class_name}")

    def _setters(self, process: Process) -> Iterator[Site]:
        """Yield the calls of `setattr` that do not spell out another attribute's name."""
        for call in (site for name in _SETTERS for site in process.sites_named(name, ("call",))):
            names = [constant_at(site, process) for _, site in call.operands[-2:-1]]
            if not any(name and name.data not in self._names for name in names):
                yield call

    def _makers(self, process: Process) -> Iterator[Site]:
        """Yield the calls that make instances whose `__init__` is generated, as a dataclass's is.

        A run may make millions of other objects, so a call is judged by its first result.
        """
        classes = (it for file in process.files for it in file.functions if it.style == "class")
        names = {self._class_name, *_OTHER_MAKERS, *(it.name.rpartition(".")[2] for it in classes)}
        for call in (site for name in names for site in process.sites_named(name, ("call",))):
            first = next(
                events_in(process, [call.entry_site or call], range(process.log.end)), None
            )
            birth = first and self._instance(first.value, first)
            if birth and self._attribute in birth.kind.fields:
                yield call

    def _instance(self, value: Value | None, event: Event) -> Copy | None:
        birth = copy_of(event.process, value, event.place)
        return birth if birth and self._class_name in names_of_class(birth) else None

    def _to_instance(self, event: Event) -> tuple[Slot, Write] | None:
        use = Use.of(event)
        if use.site.kind == "store":
            owner = use.operand("owner")
            return self._stored(event, owner and owner.value, use.site.name, stored_by(use))
        if use.callee.name in SETTERS:
            given = Arguments(use).positional
            target = given[0].value if given[2:] else use.callee.receiver
            named = (it for it in self._names if given[1:] and plain(it).is_same(given[-2].value))
            name = next(named, "")
            return self._stored(event, target, name, given[-1]) if name else None
        birth = self._instance(event.value, event)
        if birth is None or birth.place < use.begin:
            return None
        slot = Slot(birth, self._attribute, True)
        first = next(writes_to(slot, range(birth.place, event.place + 1), False), None)
        return first and (slot, first)

    def _stored(
        self, event: Event, owner: Value | None, name: str, source: Source
    ) -> tuple[Slot, Write] | None:
        if (birth := self._instance(owner, event)) is None:
            return None
        if birth.kind.has_property(name):
            return Slot(birth, name, True), given_to_setter(event, source)
        use = Use.of(event)
        before = use.end if use.site.kind == "store" else use.begin
        earlier = attribute_of(event.process, birth, name, before).source
        return Slot(birth, name, True), write_of(event, source, earlier)
