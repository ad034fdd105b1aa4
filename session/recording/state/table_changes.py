"""The changes in place to an array or a data frame, and when one may have gone unseen.

The recorder logs a summary of a table as a `Copy`, and the first of these is the table's birth. A
place is an index in the log, and a mention is an event whose value is the table. A summary is taken
just after a statement that may change the table. It is late if the recorder has instead found the
table changed when some later statement used it.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import final

from dbgtui.session.recording.run.events import Event, mentions_of, next_event
from dbgtui.session.recording.run.sites import READS, Site
from dbgtui.session.recording.state.copies import Copy, first_copy
from dbgtui.session.recording.state.table_summaries import (
    FIRST_ROWS,
    Summary,
    last_copy,
    summary_at,
    summary_in,
    table_copies,
)
from dbgtui.session.recording.state.uses import Use
from dbgtui.session.recording.store.layout import Fixed
from dbgtui.session.recording.store.log import Query

_INDEXERS = ("loc", "iloc", "at", "iat", "flat")
_IN_PLACE_KEYWORDS = ("=inplace", "=in_place")
_IN_PLACE_METHODS = ("sort", "fill", "put", "partition", "resize", "insert", "update", "pop")
_LEAVE_ARGUMENTS_ALONE = ("builtins", "numpy", "pandas", "polars", "")
"""The empty name is that of a built-in method's module."""
_MOST_OTHER_CHANGES = 100


def doubtful_since(birth: Copy, before: int) -> int | None:
    """Return the place of a table's last summary, if the table may have changed unseen since."""
    last, mention = last_copy(birth, before), _last_mention(birth, before)
    is_doubtful = (
        (mention and _may_change_through(mention, before))
        or _is_found_changed(birth, mention, before)
        or any(_changes_to_shared_memory(last, before))
    )
    return last.place if is_doubtful else None


def _is_late(summary: Copy) -> bool:
    """The log has one flag for this, which for a container means that other code holds it."""
    return summary.is_kept


def _last_mention(birth: Copy, before: int) -> Event | None:
    return next(mentions_of(birth.process, birth.number, range(birth.place, before), True), None)


def _may_change_through(mention: Event, before: int) -> bool:
    """Tell whether a table's last use has stored into it, or handed it to code that may have."""
    call, site = mention.call, mention.site.expression
    if not call.last(None, before) or call.last(None, before) == mention:
        return False  # The statement has only fetched the table so far.
    if mention.entry.site == Fixed.RECEIVER:  # One of the table's methods is being called.
        callee = next(call.events(None, range(mention.place, before)), None)
        return _is_in_place(callee and callee.site.parent)
    if site.parent and site.parent.kind == "call" and site.parent.label_of(site) != "callee":
        called = Use(site.parent, call, mention.place + 1, is_unfinished=True).callee
        library = called.name.partition(":")[0].partition(".")[0]
        is_recorded = called.function is not None
        is_harmless = is_recorded or library in _LEAVE_ARGUMENTS_ALONE
        return not is_harmless or site.parent.label_of(site) == "=out"
    return site.kind not in READS and _is_stored_into(mention)


def _is_in_place(call: Site | None) -> bool:
    labels = [label for label, _ in call.operands] if call else []
    has_keyword = any(keyword in labels for keyword in _IN_PLACE_KEYWORDS)
    return has_keyword or bool(call and call.name in _IN_PLACE_METHODS)


def _is_stored_into(mention: Event) -> bool:
    site = mention.site.expression
    while site.parent and site.parent.label_of(site) == "owner":
        if site.parent.kind in ("store", "remove"):
            return True
        if site.parent.kind == "attribute" and site.parent.name not in _INDEXERS:
            break
        site = site.parent
    return False


def _is_found_changed(birth: Copy, mention: Event | None, before: int) -> bool:
    """Tell whether the table's next use finds it different from how its last use left it."""
    log = birth.process.log
    later = log.one(Fixed.COPY, birth.header.subject, before, log.end, backward=False)
    change = later and TableChange(birth, Copy(birth.process, later))
    if change is None or not (_is_late(change.copy) and change.is_visible):
        return False
    return _last_mention(birth, change.copy.place) == mention


def _changes_to_shared_memory(last: Copy, before: int) -> Iterator[Copy]:
    """Yield the later summaries of the tables that may share a table's memory, as views do."""
    own = summary_in(last)
    others = (
        copy for copy in table_copies(last.process, range(last.end, before)) if not _is_late(copy)
    )
    for count, copy in enumerate(others if own.memory else ()):
        birth = first_copy(copy.process, copy.number, copy.place)
        old, new = summary_at(birth, copy.place) if birth else Summary(), summary_in(copy)
        # A frame that has only got a new column has left the memory of its others alone.
        is_addition = new.columns[: len(old.columns)] == old.columns != new.columns
        if (
            count == _MOST_OTHER_CHANGES
            or old.is_brief
            or (own.memory & old.memory and not is_addition)
        ):
            yield copy
        if count == _MOST_OTHER_CHANGES:
            return


@final
@dataclass(frozen=True)
class TableChange:
    """A table's summary after the first, usually taken by the statement that changed the table."""

    birth: Copy
    copy: Copy

    @property
    def new(self) -> Summary:
        return summary_in(self.copy)

    @cached_property
    def old(self) -> Summary:
        return summary_at(self.birth, self.copy.place)

    @property
    def is_visible(self) -> bool:
        """Tell whether the summary differs from the one before it."""
        old, new = self.old, self.new
        if old.is_brief or new.is_brief:
            return old.shape != new.shape
        return old.shape != new.shape or any(
            one.differs_from(other) for one, other in zip(old.columns, new.columns, strict=False)
        )

    @cached_property
    def event(self) -> Event | None:
        """Return an event of the statement that made the change, or of the last use."""
        mention = self._mention
        if not _is_late(self.copy) or self.stores:
            return self.stores[0] if _is_late(self.copy) else mention
        last = last_copy(self.birth, self.copy.place)
        for shared in list(_changes_to_shared_memory(last, self.copy.place))[-1:]:
            if mention is None or mention.place < shared.place:
                return next_event(last.process, shared.end)
        return mention and mention.call.statement_at(mention.place)

    @cached_property
    def _mention(self) -> Event | None:
        if _is_late(self.copy):
            return _last_mention(self.birth, self.copy.place)
        return next_event(self.birth.process, self.copy.end)

    @cached_property
    def stores(self) -> list[Event]:
        """Return the stores and deletions of the statement that made the change."""
        event = self._mention
        if event is None or (_is_late(self.copy) and not _is_stored_into(event)):
            return []
        call, end = event.call, event.process.log.end
        run = call.statement_at(event.place)
        after = next(call.statements(range(event.place, end)), None)
        span = range(run.place if run else event.place, after.place if after else end)
        return list(call.events(call.sites("store", "remove"), span))

    @cached_property
    def call_in_place(self) -> Use | None:
        """Return the call, such as `fillna(0, inplace=True)`, that this summary follows."""
        mention = _last_mention(self.birth, self.copy.place)
        if mention is None:
            return None
        # From pandas 3, such a call returns its table, and that result is then the last mention.
        site: Site | None = mention.site.expression
        if mention.entry.site == Fixed.RECEIVER:
            callee = next(mention.call.events(None, range(mention.place, self.copy.place)), None)
            site = callee and callee.site.parent
        return (
            Use(site, mention.call, self.copy.place)
            if site and site.kind == "call" and _is_in_place(site)
            else None
        )

    @property
    def has_all_rows(self) -> bool:
        return bool(self.new.columns) and self.new.columns[0].length <= FIRST_ROWS

    @property
    def is_renaming(self) -> bool:
        if self.call_in_place:
            return self.call_in_place.site.name == "rename"
        return [store.site.name for store in self.stores] == ["columns"]

    @property
    def is_real(self) -> bool:
        """Tell whether the table has changed. A mere use of a table can also add a summary."""
        is_hidden = self.call_in_place is not None and not self.has_all_rows
        return bool(self.event and (self.is_visible or self.stores or is_hidden))

    @property
    def is_inferred(self) -> bool:
        """Tell whether the change was found only later, as one through a view or a library is."""
        return _is_late(self.copy) and not self.stores


def changes_of(birth: Copy, span: range, backward: bool, most: int) -> Iterator[TableChange]:
    """Yield the real changes among the `most` nearest summaries."""
    query = Query([Fixed.COPY], birth.header.subject)
    entries = birth.process.log.find(query, max(span.start, birth.end), span.stop, backward)
    changes = (
        TableChange(birth, Copy(birth.process, entry)) for entry in itertools.islice(entries, most)
    )
    return (change for change in changes if change.is_real)
