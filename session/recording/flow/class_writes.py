"""The writes to one attribute of a class and of all its instances, as `Order.total` asks for."""

from collections.abc import Iterator

from dbgtui.session.base.private_names import stored_name
from dbgtui.session.recording.flow.paths import Slot
from dbgtui.session.recording.flow.writes import Write, given_to_setter, write_of, writes_to
from dbgtui.session.recording.run.events import Event, events_in
from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.recording import Recording
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.run.values import Value, plain
from dbgtui.session.recording.state.copies import Copy, copy_of, names_of_class
from dbgtui.session.recording.state.effects import SETTERS
from dbgtui.session.recording.state.fields import has_run_setter
from dbgtui.session.recording.state.heap import Arguments, stored_by
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.side_doors import doors_named, writer_through
from dbgtui.session.recording.state.sources import Source
from dbgtui.session.recording.state.uses import Use, constant_at
from dbgtui.session.recording.state.variables import Variable, variable_of

_SETTERS = ("setattr", "__setattr__", "delattr")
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
                yield from self._declared(event)
            elif found := self._to_instance(event):
                yield found

    def _declared(self, event: Event) -> Iterator[tuple[Variable | Slot, Write]]:
        """Yield a write in the class's body as one to the class, which outlives that body."""
        body, variable = event.call, variable_of(event.site, event.call)
        after = range(body.span.stop, event.process.log.end)
        defined = body.caller and next(body.caller.events(None, after), None)
        made = defined and self._instance(defined.value, defined)
        place = Slot(made, event.site.name, True) if made else variable
        for write in writes_to(variable, range(event.place, event.place + 1), False):
            yield place, write

    def _sites(self, process: Process) -> list[Site]:
        kinds = ("store", "remove", "write", "delete")
        named = [site for name in self._names for site in process.sites_named(name, kinds)]
        stores = [site for site in named if site.kind not in WRITES or self._is_declaration(site)]
        doors = filter(None, map(writer_through, doors_named(process, "__dict__", "vars")))
        others = (*self._setters(process), *self._makers(process), *doors)
        return [*stores, *(site.entry_site or site for site in others)]

    def _is_declaration(self, site: Site) -> bool:
        is_in_class = site.kind in WRITES and site.scope.style == "class"
        is_named = is_in_class and site.name in self._names
        return is_named and f".{site.scope.name}".endswith(f".{self._class_name}")

    def _setters(self, process: Process) -> Iterator[Site]:
        """Yield the calls of `setattr` that do not spell out another attribute's name."""
        for call in (site for name in _SETTERS for site in process.sites_named(name, ("call",))):
            named = call.operands[-1:] if call.name == "delattr" else call.operands[-2:-1]
            names = [constant_at(site, process) for _, site in named]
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
        if use.site.kind in ("store", "remove") and use.site.name:
            owner = use.operand("owner")
            source = stored_by(use) if use.site.kind == "store" else None
            return self._stored(event, owner and owner.value, use.site.name, source)
        if use.site.kind == "store" or use.site.name == "update":
            return self._through_dict(event)
        if use.callee.name == "builtins:delattr":
            holder, key = (it and it.value for it in map(Arguments(use).get, (0, 1)))
            is_wanted = key is not None and key.data in self._names
            return self._stored(event, holder, key.data, None) if key and is_wanted else None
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

    def _through_dict(self, event: Event) -> tuple[Slot, Write] | None:
        """Return the write of `vars(order)["total"] = 5`, or of an update of such a dict."""
        use, run = Use.of(event), event.call.statement_at(event.place)
        whole = use.operand("callee") or use
        door = whole.operand("owner")
        owner = door and (door.operand("owner") or door.operand(""))
        if run is None or (birth := self._instance(owner and owner.value, event)) is None:
            return None
        slot = Slot(birth, self._attribute, True)
        writes = writes_to(slot, range(run.place, event.place + 1), False)
        return next(((slot, write) for write in writes if write.event == event), None)

    def _stored(
        self, event: Event, owner: Value | None, name: str, source: Source | None
    ) -> tuple[Slot, Write] | None:
        if (birth := self._instance(owner, event)) is None:
            return None
        use, kind = Use.of(event), birth.kind
        is_raw = use.site.name == "__setattr__"
        if kind.has_property(name) or (
            kind.intercepts(name) and not is_raw and has_run_setter(use, name)
        ):
            return Slot(birth, name, True), given_to_setter(event, source)
        before = use.begin if use.site.kind == "call" else use.end
        earlier = attribute_of(event.process, birth, name, before).source
        return Slot(birth, name, True), write_of(event, source, earlier)
