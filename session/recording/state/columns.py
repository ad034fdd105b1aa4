"""The values of some variables and attributes at every hit of a site, as arrays.

A condition in the past may face millions of hits, so its names are looked up for a whole chunk at
once.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from dbgtui.session.recording.run.process import Process
from dbgtui.session.recording.run.sites import WRITES, Site
from dbgtui.session.recording.state.effects import SETTER_NAMES
from dbgtui.session.recording.store.arrays import Array, np
from dbgtui.session.recording.store.chunks import Chunk, Columns
from dbgtui.session.recording.store.layout import LOW_HALF, Fixed, Tag
from dbgtui.session.recording.store.log import Query, beside


@dataclass
class Logged:
    """One value for each hit. A tag of zero means that the value is not known."""

    tags: Array
    payloads: Array


@dataclass
class _Writes:
    """A chunk's writes to one name. A write's owner is its call, or an attribute's object."""

    offsets: Array
    owners: Array
    tags: Array
    payloads: Array

    def after(self, earlier: "_Writes | None") -> "_Writes":
        """Prepend the last write of the earlier chunks, or else an unknown write."""
        own = self.owners, self.tags, self.payloads
        before = (earlier.owners, earlier.tags, earlier.payloads) if earlier else own
        firsts = (column[-1:] if earlier else np.zeros(1, column.dtype) for column in before)
        return _Writes(
            np.append(-1, self.offsets), *map(np.concatenate, zip(firsts, own, strict=True))
        )

    def at(self, hits: Array, owners: Array) -> Logged:
        index = np.searchsorted(self.offsets, hits) - 1
        return Logged(self.tags[index] * (self.owners[index] == owners), self.payloads[index])


def values_at_hits(
    process: Process, site: Site, paths: Collection[str], span: range, backward: bool
) -> Iterator[tuple[Chunk, Array, dict[str, Logged]]]:
    """Yield each chunk, its hits' offsets, and the values of the paths that can be followed."""
    log = process.log
    is_followed = not log.dropped and log.last(Query([Fixed.ASSIGNED]), 0, span.stop) is None
    variables = {name: sites for name in paths if is_followed and (sites := _writes_to(name, site))}
    named = {path: path.split(".") for path in paths if path.count(".") == 1}
    attributes = {
        path: process.sites_named(name, ("store", "remove"))
        for path, (owner, name) in named.items()
        if owner in variables and site.kind != "function"
    }
    setters = (
        call.operand("callee")
        for name in SETTER_NAMES
        if attributes
        for call in process.sites_named(name, ("call",))
    )
    unseen = [Fixed.COPY, Fixed.GAP, *(setter.number for setter in setters if setter)]

    def choose(chunk: Chunk, columns: Columns) -> tuple[Chunk, Array, Array, dict[str, _Writes]]:
        low, high = max(span.start - chunk.start, 0), span.stop - chunk.start
        hits = np.flatnonzero(columns.sites[low:high] == site.number) + low
        writes = {name: _of_variable(columns, sites) for name, sites in variables.items()}
        writes |= {
            path: _of_attribute(chunk, columns, stores, unseen)
            for path, stores in attributes.items()
        }
        return chunk, hits, columns.subjects[hits], writes

    written = [
        write.number for sites in (*variables.values(), *attributes.values()) for write in sites
    ]
    opening = Query([site.number, *written, *(unseen if attributes else ())])
    carried: dict[str, _Writes] = {}
    for chunk, hits, calls, writes in log.scan(opening, span, choose, backward):
        carried = {
            name: written.after(None if backward else carried.get(name))
            for name, written in writes.items()
        }
        # A function's parameters are logged just after its start.
        ends = hits + (1 + len(site.operands) if site.kind == "function" else 0)
        logged = {name: carried[name].at(ends, calls) for name in variables}
        for name in variables:
            _look_further(process, variables[name], logged[name], chunk.start + hits, calls, site)
        for path in attributes:
            owners = logged[named[path][0]]
            numbers = np.where(owners.tags == Tag.OBJECT, owners.payloads & LOW_HALF, -1)
            logged[path] = carried[path].at(hits, numbers)
        yield chunk, hits, logged


def _look_further(
    process: Process, sites: list[Site], logged: Logged, places: Array, calls: Array, site: Site
) -> None:
    """Fill in a variable that one call has written before all of a chunk's hits."""
    if (
        len(calls) > 1
        and not logged.tags.any()
        and calls.min() == calls.max()
        and site.kind != "function"
    ):
        query = Query([write.number for write in sites], int(calls[0]))
        entry = process.log.last(query, 0, int(places[-1]))
        if entry and entry.place < places[0]:
            logged.tags[:], logged.payloads[:] = entry.tag, entry.payload


def _writes_to(name: str, site: Site) -> list[Site]:
    """Return a variable's writes, or none if another function may set it or it is deleted."""
    function = site.function
    sites = [use for use in function.file.variables[function].get(name, ()) if use.kind in WRITES]
    return (
        sites
        if all(write.function is function and write.kind != "delete" for write in sites)
        else []
    )


def _offsets_of(columns: Columns, sites: list[int]) -> Array:
    return Query(sites).offsets_in(columns, 0, len(columns.words))


def _of_variable(columns: Columns, sites: list[Site]) -> _Writes:
    offsets = _offsets_of(columns, [site.number for site in sites])
    return _Writes(
        offsets, columns.subjects[offsets], columns.tags_at(offsets), columns.payloads_at(offsets)
    )


def _of_attribute(chunk: Chunk, columns: Columns, stores: list[Site], unseen: list[int]) -> _Writes:
    """Return an attribute's writes. Whatever else may set it writes an unknown value."""
    present = [store for store in stores if chunk.index.may_have([store.number], None, None)]
    others = [site for site in unseen if chunk.index.may_have([site], None, None)]
    offsets = _offsets_of(columns, [*(store.number for store in present), *others])
    writes = _Writes(offsets, *(np.zeros(len(offsets), kind) for kind in ("i8", "u1", "i8")))
    for store in present:
        owner, value = (site and site.entry_site for site in map(store.operand, ("owner", "")))
        if owner and value and "path" not in store.facts:
            own = np.flatnonzero(columns.sites[offsets] == store.number)
            (owners, has_owner), (values, has_value) = (
                beside(columns, offsets[own], operand.number, backward=True)
                for operand in (owner, value)
            )
            writes.owners[own], writes.payloads[own] = (
                columns.numbers[owners],
                columns.payloads_at(values),
            )
            writes.tags[own] = columns.tags_at(values) * (has_owner & has_value)
    return writes
