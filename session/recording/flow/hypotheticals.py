"""What an expression that did not run would have given, where that takes no code to tell."""

from dbgtui.session.recording.run.events import Event, Moment
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.run.values import Value
from dbgtui.session.recording.state.copies import CONTAINERS, copy_of, key_of
from dbgtui.session.recording.state.heap import item_of
from dbgtui.session.recording.state.readings import attribute_of
from dbgtui.session.recording.state.uses import constant_at
from dbgtui.session.recording.state.variables import value_written, variable_of

_MEMBERS = ("attribute", "item")


def value_had_it_run(site: Site | None, last: Event) -> Value | None:
    """Return the value of a path such as `order.rows[0]`, had the run gone on to it after `last`.

    Return None for any other expression, and if a line on the way would have changed a part of it.
    """
    if site is None:
        return None
    at, skipped = Moment.after(last), _writes_on_the_way(site, last.site.line)
    if skipped:
        is_alias = site.kind in READS and len(skipped) == 1 and "path" not in skipped[0].facts
        return value_had_it_run(skipped[0].operand(""), last) if is_alias else None
    if site.kind in READS:
        return value_written(variable_of(site, at.call).last_write(at.place))
    if site.kind not in _MEMBERS:
        return constant_at(site, at.process)
    owner = value_had_it_run(site.operand("owner"), last)
    key = value_had_it_run(site.operand("key"), last)
    birth, source = copy_of(at.process, owner, at.place), None
    if birth and site.kind == "attribute":
        source = attribute_of(at.process, birth, site.name, at.place).source
    elif birth and key and birth.shape in CONTAINERS:
        source = item_of(at.process, owner, key_of(at.process, key, at.place), at.place)
    return source and source.value


def _writes_on_the_way(read: Site, since: int) -> list[Site]:
    """Return the writes between a line and a read that may set what the read gets."""
    if read.kind in READS:
        writes = [it for it in read.file.variables[read.scope][read.name] if it.kind == "write"]
    elif read.kind in _MEMBERS:
        sites = read.file.sites_in(read.function)
        writes = [it for it in sites if it.kind == "store" and it.text == read.text]
    else:
        writes = []
    return [write for write in writes if since < write.line < read.line]
